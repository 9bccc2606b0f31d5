import { Copy } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import type { TokenEntry } from "../../src/server/tokens";
import { api } from "../data/api";
import { moment } from "../data/format";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { copyText } from "../ui/clipboard";
import { confirm } from "../ui/dialog";
import { Field, Input, Select } from "../ui/field";
import { Age } from "../ui/figures";
import { Badge, Notice, Row, Section, Stack } from "../ui/layout";
import { attempt, useAttempt } from "../ui/toast";
import { SettingRow } from "./setting-row";
import styles from "./settings.module.css";

const SCOPES: Record<TokenEntry["scope"], string> = {
  read: "Sees the herd and its events, and changes nothing.",
  submit: "Sees the herd and starts tasks.",
  coordinate: "Uses the hub alone: claims and messages.",
  full: "Does all that you can, terminals included, except manage access.",
};
const LIFETIMES_DAYS = [30, 90, 365] as const;

export function Access(): ReactNode {
  const { data, error, reload } = useApi("GET /api/access-tokens", {});
  const [scope, setScope] = useState<TokenEntry["scope"]>("read");
  const [minted, setMinted] = useState<{ token: string; entry: TokenEntry }>();
  const [busy, run] = useAttempt();

  async function mint(event: FormEvent<HTMLFormElement>): Promise<void> {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = new FormData(form);
    const expiresInDays = LIFETIMES_DAYS.find((days) => days === Number(fields.get("days"))) ?? null;
    const body = { name: String(fields.get("name")), scope, expiresInDays };
    const made = await run(() => api.call("POST /api/access-tokens", { body }));
    if (!made) return;
    setMinted(made);
    reload();
  }

  async function revoke({ id, name }: TokenEntry): Promise<void> {
    const text = "Whatever uses it is cut off at once. This cannot be undone.";
    if (!(await confirm({ title: `Revoke ${name}?`, text, action: "Revoke", danger: true }))) return;
    await attempt(() => api.call("DELETE /api/access-tokens/:id", { params: { id } }));
    if (minted?.entry.id === id) setMinted(undefined);
    reload();
  }

  return (
    <>
      <Section title="New token">
        <Stack gap={2}>
          <form className={styles.mint} onSubmit={mint}>
            <Field label="Name">
              <Input key={minted?.entry.id} name="name" placeholder="What will use it" required maxLength={64} />
            </Field>
            <Field label="Scope">
              <Select value={scope} onChange={(event) => setScope(event.target.value as TokenEntry["scope"])}>
                {Object.keys(SCOPES).map((name) => (
                  <option key={name}>{name}</option>
                ))}
              </Select>
            </Field>
            <Field label="Expires">
              <Select name="days" defaultValue="90">
                {LIFETIMES_DAYS.map((days) => (
                  <option key={days} value={days}>
                    In {days} days
                  </option>
                ))}
                <option value="">Never</option>
              </Select>
            </Field>
            <Button type="submit" variant="primary" disabled={busy}>
              Create token
            </Button>
          </form>
          <p className="faint">{SCOPES[scope]}</p>
          {minted && (
            <Notice>
              <p role="status">Copy the token for {minted.entry.name} now. It is not shown again.</p>
              <Row wrap>
                <code className={styles.token}>{minted.token}</code>
                <Button icon={Copy} onClick={() => copyText(minted.token, "the token")}>
                  Copy
                </Button>
              </Row>
            </Notice>
          )}
        </Stack>
      </Section>
      <Section title="Tokens" note={data?.tokens.length}>
        {error && <Notice tone="danger">{error.message}</Notice>}
        {data?.tokens.length === 0 && (
          <p className="faint">None yet. A script, or the CLI on another machine, needs one to reach this server.</p>
        )}
        {data?.tokens.map((entry) => (
          <Token key={entry.id} entry={entry} onRevoke={() => revoke(entry)} />
        ))}
      </Section>
    </>
  );
}

function Token({ entry, onRevoke }: { entry: TokenEntry; onRevoke(): void }): ReactNode {
  const { name, hint, scope, lastUsedAt, expiresAt } = entry;
  const [shownAt] = useState(Date.now);
  const expired = expiresAt !== null && expiresAt <= shownAt;
  const label = (
    <>
      {name} <code className="faint">…{hint}</code> {expired && <Badge tone="attention">Expired</Badge>}
    </>
  );
  const help = (
    <>
      {scope} ·{" "}
      {lastUsedAt ? (
        <>
          used <Age at={lastUsedAt} ago />
        </>
      ) : (
        "never used"
      )}
      {expiresAt && !expired && ` · expires ${moment(expiresAt)}`}
    </>
  );
  return (
    <SettingRow label={label} help={help}>
      <Button aria-label={`Revoke ${name}`} onClick={onRevoke}>
        Revoke
      </Button>
    </SettingRow>
  );
}

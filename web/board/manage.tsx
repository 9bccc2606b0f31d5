// A workspace's tokens and members, and the workspaces themselves. The hub decides who may do what.
import { Copy } from "lucide-react";
import { type FormEvent, type ReactNode, use, useState } from "react";
import type { Member, Token, Workspace } from "../../src/hub/board-wire";
import { Button } from "../ui/button";
import { copyText } from "../ui/clipboard";
import { confirm } from "../ui/dialog";
import { Field, Input, Select } from "../ui/field";
import { Age } from "../ui/figures";
import { Badge, Notice, Row, Section, Stack } from "../ui/layout";
import { attempt, useAttempt } from "../ui/toast";
import styles from "./board.module.css";
import { HubContext, useCall, useRead } from "./hub";

interface FormProps {
  action: string;
  /** Gets the fields that are not empty. */
  submit(fields: Record<string, unknown>): Promise<unknown>;
  children: ReactNode;
}

function Form({ action, submit, children }: FormProps): ReactNode {
  const [busy, run] = useAttempt();
  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = event.currentTarget;
    const fields = [...new FormData(form)].filter(([, value]) => String(value).trim());
    void run(() => submit(Object.fromEntries(fields)).then(() => form.reset()));
  }
  return (
    <form className={styles.form} onSubmit={onSubmit}>
      {children}
      <Button type="submit" disabled={busy}>
        {action}
      </Button>
    </form>
  );
}

/** Asks before it does what cannot be undone. */
function Danger(props: { action: string; what: string; text: string; run(): Promise<unknown> }): ReactNode {
  const { action, what, text, run } = props;
  const title = `${action} ${what}`;
  const onClick = async (): Promise<unknown> =>
    (await confirm({ title: `${title}?`, text, action, danger: true })) && attempt(run);
  return (
    <Button variant="quiet" aria-label={title} onClick={onClick}>
      {action}
    </Button>
  );
}

export function Manage({ workspace, changed }: { workspace: Workspace; changed(slug?: string): void }): ReactNode {
  const call = useCall();
  const at = `/workspaces/${workspace.id}`;
  const members = useRead<{ members: Member[] }>(`${at}/members`);
  const tokens = useRead<{ tokens: Token[] }>(`${at}/tokens`);
  async function change<T>(key: string, body?: object): Promise<T> {
    const result = await call<T>(key, body);
    for (const reload of [members.reload, tokens.reload, changed]) reload();
    return result;
  }
  const shared = { workspace, at, change, members: members.data?.members ?? [] };
  return (
    <>
      <Section title="Tokens" note="An agent connects with one">
        {tokens.error ? <Notice>{tokens.error}</Notice> : <Tokens {...shared} tokens={tokens.data?.tokens ?? []} />}
      </Section>
      <Section title="Members" note="Agents can write to them">
        {members.error ? <Notice tone="danger">{members.error}</Notice> : <Members {...shared} />}
      </Section>
      <Section title="Workspaces" note="They see nothing of each other">
        <Stack gap={2}>
          <ul className={styles.list}>
            <li className={styles.line}>
              <strong>{workspace.name}</strong>
              <span className={styles.aside}>
                Its marker, <code>.shepherd</code>: <code>{JSON.stringify({ workspace: workspace.slug })}</code>
              </span>
              {workspace.role === "admin" && !workspace.isDefault && (
                <span className={styles.end}>
                  <Danger
                    action="Delete"
                    what={workspace.name}
                    text="Its chat, claims, members and tokens go with it. This cannot be undone."
                    run={() => call(`DELETE ${at}`).then(() => changed())}
                  />
                </span>
              )}
            </li>
          </ul>
          {workspace.isOwner && (
            <Form
              action="Create workspace"
              submit={async (fields) => changed((await call<Workspace>("POST /workspaces", fields)).slug)}
            >
              <Field label="Workspace name">
                <Input name="name" required maxLength={256} />
              </Field>
            </Form>
          )}
        </Stack>
      </Section>
    </>
  );
}

interface PartProps {
  workspace: Workspace;
  at: string;
  members: Member[];
  change<T>(key: string, body?: object): Promise<T>;
}

function Tokens({ workspace, at, members, change, tokens }: PartProps & { tokens: Token[] }): ReactNode {
  const { url } = use(HubContext);
  const [minted, setMinted] = useState<{ id: string; token: string }>();
  const variables = `HUB_URL=${url} SHEPHERD_HUB_TOKEN=${minted?.token}`;
  const command = `claude mcp add shepherd -s user ${variables.replace(/(^| )/g, "$1-e ")} -- shepherd-mcp`;
  return (
    <Stack gap={2}>
      <ul className={styles.list}>
        {tokens.map(({ id, name, accountId, lastUsedAt }) => (
          <li key={id} className={styles.line}>
            <strong>{name ?? "Unnamed"}</strong>
            <span className={styles.aside}>
              {members.find((member) => member.accountId === accountId)?.displayName.concat(" · ")}
              {lastUsedAt ? "used " : "never used"}
              {lastUsedAt && <Age at={Date.parse(lastUsedAt)} ago />}
            </span>
            <span className={styles.end}>
              <Danger
                action="Revoke"
                what={name ?? "this token"}
                text="Whatever uses it is cut off at once. This cannot be undone."
                run={() => change(`DELETE ${at}/tokens/${id}`)}
              />
            </span>
          </li>
        ))}
      </ul>
      {minted && tokens.some(({ id }) => id === minted.id) && (
        <Notice tone="good">
          <Stack gap={2}>
            <p>The token is shown only now. This connects Claude Code; other agents take the same two variables.</p>
            <code>{command}</code>
            <Row wrap>
              <Button icon={Copy} onClick={() => copyText(command, "the command")}>
                Copy command
              </Button>
              <Button icon={Copy} onClick={() => copyText(minted.token, "the token")}>
                Copy token
              </Button>
            </Row>
          </Stack>
        </Notice>
      )}
      <Form action="Create token" submit={async (fields) => setMinted(await change(`POST ${at}/tokens`, fields))}>
        <Field label="Token name">
          <Input name="name" placeholder="What will use it" required maxLength={256} />
        </Field>
        {workspace.role === "admin" && members.length > 0 && (
          <Field label="For member">
            <Select name="accountId">
              <option value="">Not named</option>
              {members.map(({ accountId, displayName }) => (
                <option key={accountId} value={accountId}>
                  {displayName}
                </option>
              ))}
            </Select>
          </Field>
        )}
      </Form>
    </Stack>
  );
}

function Members({ workspace, at, members, change }: PartProps): ReactNode {
  async function setStanding({ accountId, displayName }: Member, role: string): Promise<unknown> {
    if (role !== "owner") return change(`PATCH ${at}/members/${accountId}/role`, { role });
    const ask = { title: `Pass the workspace to ${displayName}?`, text: "It has one owner.", action: "Pass it on" };
    return (await confirm(ask)) && change(`POST ${at}/transfer-ownership`, { accountId });
  }
  return (
    <Stack gap={2}>
      <ul className={styles.list}>
        {members.map((member) => (
          <li key={member.accountId} className={styles.line}>
            <strong>{member.displayName}</strong>
            <span className={styles.aside}>{[member.githubLogin, member.email].filter(Boolean).join(" · ")}</span>
            <span className={`${styles.line} ${styles.end}`}>
              {member.isOwner || !workspace.isOwner ? (
                <Badge>{member.isOwner ? "owner" : member.role}</Badge>
              ) : (
                <Select
                  aria-label={`Role of ${member.displayName}`}
                  value={member.role}
                  onChange={({ target: { value } }) => attempt(() => setStanding(member, value))}
                >
                  {["member", "admin", "owner"].map((role) => (
                    <option key={role}>{role}</option>
                  ))}
                </Select>
              )}
              {workspace.role === "admin" && (
                <Danger
                  action="Remove"
                  what={member.displayName}
                  text="Their tokens for this workspace are revoked."
                  run={() => change(`DELETE ${at}/members/${member.accountId}`)}
                />
              )}
            </span>
          </li>
        ))}
      </ul>
      {workspace.role === "admin" && (
        <Form action="Add member" submit={(fields) => change(`POST ${at}/members`, fields)}>
          <Field label="Member name">
            <Input name="displayName" required maxLength={256} />
          </Field>
          <Field label="GitHub login">
            <Input name="githubLogin" placeholder="Optional" maxLength={256} />
          </Field>
        </Form>
      )}
    </Stack>
  );
}

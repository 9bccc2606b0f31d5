import { RotateCw } from "lucide-react";
import type { ReactNode } from "react";
import type { Check } from "../../src/machine/wire";
import { api } from "../data/api";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { confirm } from "../ui/dialog";
import { Age } from "../ui/figures";
import { Notice, Section } from "../ui/layout";
import { StateGlyph, type StateKind } from "../ui/state-glyph";
import { useAttempt } from "../ui/toast";
import { Line, Lines } from "./line";

/** Worst first. */
const GLYPHS: Record<Check["state"], StateKind> = {
  error: "failed",
  warning: "asking",
  optional: "idle",
  ok: "finished",
};
const rank = ({ state }: Check): number => Object.keys(GLYPHS).indexOf(state);

function CheckLine({ check }: { check: Check }): ReactNode {
  const { id, label, state, hint, remediation } = check;
  const [busy, run] = useAttempt();
  async function fix(): Promise<void> {
    const ask = { title: `Fix: ${label}`, text: `On the server: ${remediation}`, action: "Run the fix" };
    if (await confirm(ask)) await run(() => api.call("POST /api/diagnostics/fix", { body: { checkId: id } }));
  }
  const action = remediation && (
    <Button disabled={busy} aria-label={`Fix ${label}`} onClick={fix}>
      {busy ? "Fixing…" : "Fix"}
    </Button>
  );
  return (
    <Line glyph={<StateGlyph kind={GLYPHS[state]} label={state} />} label={label} action={action}>
      {hint.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </Line>
  );
}

export function Diagnose(): ReactNode {
  const { data, error, reload } = useApi("GET /api/diagnostics", {});
  const [busy, run] = useAttempt();
  useServerEvent("diagnostics:status", reload);
  useServerEvent("backup:made", reload);
  const again = (): unknown => run(() => api.call("GET /api/diagnostics", { query: { refresh: true } }));
  const button = (
    <Button icon={RotateCw} disabled={busy || !(data || error)} onClick={again}>
      Check again
    </Button>
  );
  const checks = data?.checks.toSorted((a, b) => rank(a) - rank(b)) ?? [];
  return (
    <Section title="Diagnose" note={data && <Age at={data.generatedAt} ago />} actions={button}>
      {error ? (
        <Notice tone="danger">{error.message}</Notice>
      ) : (
        <Lines empty="Checking…">
          {checks.map((check) => (
            <CheckLine key={check.id} check={check} />
          ))}
        </Lines>
      )}
    </Section>
  );
}

import type { ReactNode } from "react";
import type { Action } from "../../src/assistant/wire";
import { api } from "../data/api";
import { visible } from "../session/code/visible";
import { Button } from "../ui/button";
import { Row } from "../ui/layout";
import { StateGlyph, type StateKind } from "../ui/state-glyph";
import { useAttempt } from "../ui/toast";
import styles from "./assistant.module.css";

const STATES: Record<Action["state"], [StateKind, string]> = {
  asking: ["asking", "Needs your approval"],
  running: ["working", "Running"],
  done: ["finished", "Done"],
  failed: ["failed", "Failed"],
  denied: ["paused", "Denied"],
  expired: ["paused", "Expired"],
};

/** Every argument in full, since that is what an approval is for. */
export function ActionCard({ action: { id, tool, input, state, error } }: { action: Action }): ReactNode {
  const [busy, run] = useAttempt();
  const decide = (approve: boolean) => () =>
    run(() => api.call("POST /api/assistant/actions/:id", { params: { id: String(id) }, body: { approve } }));
  const [kind, label] = STATES[state];
  return (
    <div className={styles.action} data-state={state} role="group" aria-label={`Action ${id}`}>
      <Row wrap>
        <StateGlyph kind={kind} />
        <code>{tool}</code>
        <span className="faint">{label}</span>
      </Row>
      <dl>
        {Object.entries(input).map(([name, value]) => (
          <div key={name}>
            <dt className="faint">{name}</dt>
            <dd>{visible(typeof value === "string" ? value : JSON.stringify(value))}</dd>
          </div>
        ))}
      </dl>
      {error && <p className={styles.error}>{error}</p>}
      {state === "asking" && (
        <Row>
          <Button disabled={busy} onClick={decide(true)}>
            Approve
          </Button>
          <Button variant="quiet" disabled={busy} onClick={decide(false)}>
            Deny
          </Button>
        </Row>
      )}
    </div>
  );
}

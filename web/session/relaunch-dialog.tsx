import { type ReactNode, useState } from "react";
import { api } from "../data/api";
import { useApi } from "../data/use-api";
import { AgentPicker, type Choice } from "../task/agent-picker";
import { Button } from "../ui/button";
import { Dialog, DialogActions } from "../ui/dialog";
import { Switch } from "../ui/field";
import { Notice, Stack } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import type { SessionProps } from "./props";
import styles from "./session.module.css";

export function RelaunchDialog({ session, close }: SessionProps & { close(): void }): ReactNode {
  const { id, agentProvider, model, effort } = session;
  const agents = useApi("GET /api/agents", {});
  const [choice, setChoice] = useState<Choice>({ agentProvider, model: model ?? "", effort: effort ?? "" });
  const [fresh, setFresh] = useState(false);
  const [busy, attempt] = useAttempt();
  const otherAgent = choice.agentProvider !== agentProvider;

  async function relaunch(): Promise<void> {
    const body = { ...choice, model: choice.model || null, effort: choice.effort || null, fresh };
    await api.call("POST /api/sessions/:id/relaunch", { params: { id }, body });
    close();
  }

  return (
    <Dialog title={`Relaunch ${session.desig}`} onClose={close}>
      <Stack>
        <p className="faint">
          The agent is stopped and starts again in the same worktree. A new conversation begins with a summary of this
          one.
        </p>
        {agents.error && <Notice tone="danger">{agents.error.message}</Notice>}
        {agents.data && <AgentPicker agents={agents.data} choice={choice} onChange={setChoice} />}
        <label className={styles.option}>
          <Switch
            checked={fresh || otherAgent}
            disabled={otherAgent}
            onChange={({ target }) => setFresh(target.checked)}
          />
          Start a new conversation
        </label>
        <DialogActions>
          <Button variant="primary" disabled={busy || !agents.data} onClick={() => attempt(relaunch)}>
            Relaunch
          </Button>
        </DialogActions>
      </Stack>
    </Dialog>
  );
}

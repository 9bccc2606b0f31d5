// Starting an issue with one click, or two where there is an agent to choose.
import { Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { AgentChoice } from "../../src/herd/wire";
import type { StartRequest } from "../../src/intake/issues/wire";
import { api } from "../data/api";
import { sessionPath } from "../data/format";
import { AgentPicker, type Agents, DEFAULT_CHOICE, settle } from "../task/agent-picker";
import { Button } from "../ui/button";
import { Dialog, DialogActions, openDialog } from "../ui/dialog";
import { toast, useAttempt } from "../ui/toast";
import styles from "./intake.module.css";

function AgentDialog({
  title,
  agents,
  done,
}: {
  title: string;
  agents: Agents;
  done(choice: AgentChoice | null): void;
}): ReactNode {
  const [choice, setChoice] = useState(() => settle(agents, DEFAULT_CHOICE));
  const { agentProvider, model, effort } = choice;
  return (
    <Dialog title={title} onClose={() => done(null)}>
      <div className={styles.agent}>
        <AgentPicker agents={agents} choice={choice} onChange={setChoice} />
      </div>
      <DialogActions>
        <Button onClick={() => done(null)}>Cancel</Button>
        <Button
          variant="primary"
          data-autofocus
          onClick={() => done({ agentProvider, model: model || undefined, effort: effort || undefined })}
        >
          Start
        </Button>
      </DialogActions>
    </Dialog>
  );
}

/** Null when the operator thinks better of it. */
export async function chooseAgent(title: string): Promise<AgentChoice | null> {
  const [agents, settings] = await Promise.all([api.call("GET /api/agents"), api.call("GET /api/settings")]);
  if (settings.upnextSkipCliPicker || agents.filter(({ path }) => path).length < 2) return {};
  return new Promise((resolve) =>
    openDialog((close) => {
      function done(choice: AgentChoice | null): void {
        close();
        resolve(choice);
      }
      return <AgentDialog title={title} agents={agents} done={done} />;
    }),
  );
}

export function StartButton({ repoPath, issueRef }: StartRequest["items"][number]): ReactNode {
  const [busy, attempt] = useAttempt();
  const { number, url, title } = issueRef;
  async function start(): Promise<void> {
    const choice = await chooseAgent(`Start #${number}`);
    if (!choice) return;
    const items = [{ repoPath, issueRef: { number, url, title } }];
    const [session] = (await api.call("POST /api/up-next/start", { body: { ...choice, items } })).created;
    const action = session && { title: "Open", run: () => navigate(sessionPath(session)) };
    toast(session ? `Started ${session.desig} for #${number}.` : `#${number} is held, and starts later.`, { action });
  }
  return (
    <Button icon={Play} disabled={busy} aria-label={`Start #${number}`} onClick={() => attempt(start)}>
      Start
    </Button>
  );
}

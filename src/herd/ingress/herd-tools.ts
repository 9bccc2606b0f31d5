import { z } from "zod";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import type { Session } from "../wire";
import { type SessionTool, sessionTool } from "./tool";

/** The read-only view of the herd that every agent has. */
export function herdTools(herd: Herd, caller: LiveSession): SessionTool[] {
  const row = ({ id, desig, name, repoPath, branch, status, phase, planPhase }: Session) => ({
    desig,
    name,
    repoPath,
    branch,
    status,
    phase,
    planPhase,
    ...Object.assign({}, ...herd.extensions.map((extension) => extension.facts?.(id, id === caller.id))),
    ...(id === caller.id && { self: true }),
  });
  const detail = async (reference: string) => {
    const session = await herd.show(reference);
    const { baseBranch, agentProvider, model, haltReason, diffSize } = session;
    return { ...row(session), baseBranch, agentProvider, model, haltReason, diffSize };
  };
  return [
    sessionTool({
      name: "sessions_list",
      description:
        "List the active sessions of this Shepherd, with the status, phase, branch and pull request of each.",
      input: z.object({}),
      readOnly: true,
      run: () => herd.views().map((view) => row(view.session)),
    }),
    sessionTool({
      name: "sessions_show",
      description: "Show one session.",
      input: z.object({ desig: z.string().describe("Its designation, such as TASK-07") }),
      readOnly: true,
      run: ({ desig }) => detail(desig),
    }),
    sessionTool({
      name: "self_status",
      description:
        "Show your own session: its designation, branch, base, the size of its change, its preview and its blocked hosts.",
      input: z.object({}),
      readOnly: true,
      run: () => detail(caller.id),
    }),
  ];
}

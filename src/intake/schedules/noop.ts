// How the agent of a scheduled run says that there was nothing to do.
import { z } from "zod";
import { Fault } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import type { Extension } from "../../herd/extension";
import type { Herd } from "../../herd/herd";
import { sessionTool } from "../../herd/ingress/tool";
import { archive } from "../../herd/sessions/archive";
import type { LiveSession } from "../../herd/sessions/live";
import { worktreeStatus } from "../../herd/worktree/status";
import type { Scheduler } from "./scheduler";
import { selectRuns } from "./store";

const INSTRUCTIONS =
  "A schedule started this session. If you find nothing to do or to report, call the schedule_noop tool of the shepherd MCP server with a short summary, and end your turn.";

export type HasPr = (sessionId: string) => Promise<boolean>;

export function noopTool(herd: Herd, scheduler: Scheduler, hasPr: HasPr): Extension & { start(): Stop } {
  const runOf = (id: string) => selectRuns(herd.context.db).where("id", "=", id);

  async function workOf({ id, record }: LiveSession): Promise<string | null> {
    if (await hasPr(id)) return "a pull request";
    const { dirty, headSha, aheadOfBase } = await worktreeStatus(herd.workspace(record), false);
    if (dirty) return "uncommitted changes";
    return headSha === record.baseCommit || aheadOfBase === 0 ? null : "commits";
  }

  /** After the turn, so that the agent's last words are kept, and whatever it did since is seen. */
  async function close(id: string): Promise<void> {
    const run = await runOf(id).where("closing", "=", 1).executeTakeFirst();
    const session = herd.findLive(id);
    if (!run || session?.view?.session.phase === "working") return;
    const goesOn = session && (session.view?.question || session.view?.block || (await workOf(session)));
    if (!goesOn) await archive(herd, id, "noop");
    await scheduler.settle(run, goesOn ? { outcome: "spawned", reason: null } : { outcome: "noop" });
  }

  const tool = (session: LiveSession) =>
    sessionTool({
      name: "schedule_noop",
      description: "Report that this scheduled run found nothing to do. The session is archived when your turn ends.",
      input: z.object({
        summary: z.string().trim().min(1).max(2000).describe("What you checked, in a sentence or two"),
      }),
      async run({ summary }) {
        const work = await workOf(session);
        if (work)
          throw new Fault(409, "not_a_noop", `This session has ${work}, so it stays open. Report your work instead.`);
        const run = await runOf(session.id).executeTakeFirst();
        if (!run) throw new Fault(404, "schedule_not_found", "The schedule was deleted, so the session stays open.");
        await scheduler.settle(run, { outcome: "noop", sessionId: session.id, reason: summary }, 1);
        return "Recorded. End your turn now.";
      },
    });

  return {
    instructions: ({ id }) => (scheduler.runIds.has(id) ? INSTRUCTIONS : null),
    tools: (session) => (scheduler.runIds.has(session.id) ? [tool(session)] : []),
    start() {
      const look = (id: string): void => {
        if (scheduler.runIds.has(id))
          inBackground(
            "Closing a scheduled run",
            herd.serial.run(`noop ${id}`, () => close(id)),
          );
      };
      herd.live.keys().forEach(look);
      return herd.context.events.on("session:turn-ended", ({ id }) => look(id));
    },
  };
}

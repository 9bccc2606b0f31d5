import type { Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { stdoutIsTerminal } from "../../base/cli/output";
import { Fault } from "../../base/errors";
import type { HerdApi } from "../routes";
import { designations, findSession, openSession, SESSION_ARGUMENT } from "./lookup";
import { type AgentFlags, agentChoice, withAgentFlags } from "./new";
import { agentText } from "./read";

/** Commands that act on one session. */
export const registerSessionControl: Register = (program, cli) => {
  const onSession = (name: string, description: string): typeof program =>
    program
      .command(name)
      .description(description)
      .argument(...SESSION_ARGUMENT);

  onSession("attach", "Show a session's terminal in this one; Ctrl-] detaches")
    .option("--shell", "open a shell in its worktree, beside the agent")
    .action(async (reference: string, { shell }: { shell?: boolean }) => {
      if (!stdoutIsTerminal() || !process.stdin.isTTY)
        throw usage("Attaching needs a terminal. Try `shepherd screen`.");
      const { connection, api, session, params } = await openSession(cli, reference);
      if (session.archivedAt)
        throw new Fault(404, "session_archived", `${session.desig} is archived. Restore it first.`);
      if (shell) await api.call("POST /api/sessions/:id/shell", { params });
      const { attachTerminal } = await import("../../terminal/attach");
      await attachTerminal((query) => connection.openSocket(`/pty/${session.id}?${query}${shell ? "&shell=1" : ""}`));
    });

  onSession("interrupt", "End an agent's turn, as Esc does").action(async (reference: string) => {
    const { api, session, params } = await openSession(cli, reference);
    await api.call("POST /api/sessions/:id/interrupt", { params });
    cli.print({ ok: true, ...params }, () => `interrupted ${session.desig}`);
  });

  onSession("rename", "Rename a session, and its branch with it")
    .argument("<name>", "the new name")
    .action(async (reference: string, name: string) => {
      const { api, params } = await openSession(cli, reference);
      const session = await api.call("POST /api/sessions/:id/rename", { params, body: { name } });
      const branch = session.branch ? `, on ${session.branch}` : "";
      cli.print(session, () => `${session.desig} is now ${session.name}${branch}`);
    });

  onSession("resume", "Start a session's agent again, in its conversation")
    .option("--force", "replace an agent that still runs")
    .action(async (reference: string, body: { force?: boolean }) => {
      const { api, params } = await openSession(cli, reference);
      const session = await api.call("POST /api/sessions/:id/resume", { params, body });
      cli.print(session, () => `resumed ${session.desig}`);
    });

  withAgentFlags(onSession("relaunch", "Carry on in the same worktree with another agent, model or effort"))
    .option("--fresh", "start a new conversation, even with the same agent")
    .action(async (reference: string, flags: AgentFlags & { fresh?: boolean }) => {
      const { api, params } = await openSession(cli, reference);
      const body = { ...(await agentChoice(api, flags)), fresh: flags.fresh };
      const session = await api.call("POST /api/sessions/:id/relaunch", { params, body });
      cli.print(session, () => `relaunched ${session.desig} with ${agentText(session)}`);
    });

  onSession("archive", "End a session: stop its processes, save its work, remove its worktree").action(
    async (reference: string) => {
      const { api, session, params } = await openSession(cli, reference);
      await api.call("DELETE /api/sessions/:id", { params });
      cli.print({ ok: true, ...params }, () => `archived ${session.desig}`);
    },
  );

  onSession("restore", "Bring back an archived session's worktree and conversation").action(
    async (reference: string) => {
      const { api, params } = await openSession(cli, reference);
      const session = await api.call("POST /api/sessions/:id/restore", { params });
      cli.print(session, () => `restored ${session.desig} at ${session.worktreePath}`);
    },
  );
};

/** Commands that act on the whole herd. */
export const registerHerdControl: Register = (program, cli) => {
  program
    .command("halt")
    .description("Interrupt every working agent: the emergency stop")
    .option("--yes", "confirm it; nothing is sent without this")
    .action(async ({ yes }: { yes?: boolean }) => {
      if (!yes) throw usage("This interrupts every working agent. Confirm it with --yes.");
      const { api } = await cli.connect<HerdApi>("full");
      const result = await api.call("POST /api/halt");
      cli.print(result, () => `halted ${result.halted} session(s)`);
    });

  program
    .command("retry")
    .description("Resume halted sessions, and steer each to continue")
    .argument("[session...]", "ids or designations (default: all that the usage limit halted)")
    .option("--text <text>", "the steer, in place of the usual one")
    .action(async (references: string[], { text }: { text?: string }) => {
      const { api } = await cli.connect<HerdApi>("full");
      const sessions =
        references.length > 0
          ? await Promise.all(references.map((reference) => findSession(api, reference)))
          : (await api.call("GET /api/sessions")).filter((session) => session.haltReason === "usage_limit");
      if (sessions.length === 0) return cli.print({ resumed: 0, steered: 0, total: 0 }, () => "nothing to retry");
      const result = await api.call("POST /api/retry", { body: { ids: sessions.map(({ id }) => id), text } });
      cli.print(
        result,
        () => `retried ${result.total} session(s): ${result.resumed} resumed, ${result.steered} steered`,
      );
    });

  program
    .command("revive")
    .description("Resume every session that lost its terminal, as after a reboot")
    .action(async () => {
      const { api } = await cli.connect<HerdApi>("full");
      const result = await api.call("POST /api/revive");
      cli.print(result, () => `revived ${result.revived} session(s)`);
      if (result.failed.length === 0) return;
      const desigOf = designations(await api.call("GET /api/sessions"));
      const failures = result.failed.map(({ id, error }) => `${desigOf(id)} was not revived: ${error}`);
      throw new Fault(502, "revive_failed", failures.join("\n"));
    });
};

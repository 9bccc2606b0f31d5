import type { Command } from "commander";
import { wholeNumber } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { fields, table, timeText, warn } from "../../base/cli/output";
import { version } from "../../base/version";
import type { HerdApi } from "../routes";
import type { Block, Hold, Session } from "../wire";
import { allSessions, designations, findSession, ifAllowed, openSession, SESSION_ARGUMENT } from "./lookup";

const HOLD_TEXT: Partial<Record<Hold["code"], string>> = {
  "worktree-missing": "its worktree is gone: resume or archive it",
  stranded: "its terminal is gone: revive it",
  unreachable: "its terminal does not answer",
  "setup-failed": "setup failed: see its screen, then retry",
  "halted-error": "halted by an error: retry it",
  "agent-exited": "the agent exited: resume it",
  "blocked-menu": "a menu is open: answer it",
  "blocked-yes-no": "it asks yes or no: answer it",
  "blocked-awaiting-input": "its terminal waits for input: attach to it",
  "blocked-stall": "its terminal has not moved for a long time",
  "blocked-generic": "its terminal waits for input: attach to it",
  question: "it asked a question: answer it",
  "halted-usage": "halted by the usage limit: retry it later",
  "halted-operator": "halted by the operator: retry it",
  "steer-failed": "a steer did not arrive: see its steers",
};

export const registerRead: Register = (program, cli) => {
  program
    .commandsGroup("Read:")
    .command("status")
    .description("Show the server's version, and count sessions by status")
    .action(() => status(cli));

  registerSessions(program.command("sessions").description("List sessions, or show one"), cli);

  program
    .command("holds")
    .description("List the sessions that need someone, and why")
    .action(async () => {
      const { api } = await cli.connect<HerdApi>("read");
      const holds = await api.call("GET /api/holds");
      const desigOf = designations(cli.printsJson ? [] : await api.call("GET /api/sessions"));
      const rows = Object.entries(holds).map(([id, { code }]) => [desigOf(id), code, HOLD_TEXT[code]]);
      cli.print(holds, () => table(["SESSION", "HOLD", "WHY"], rows, "no holds"));
    });

  program
    .command("messages")
    .description("Show an agent's last messages, and the question that it waits on")
    .argument(...SESSION_ARGUMENT)
    .option("-n, --limit <count>", "how many of the newest messages, at most 100", wholeNumber(0, 100), 5)
    .option("--include-user", "add the prompt and the steers")
    .action(async (reference: string, query: { limit: number; includeUser?: boolean }) => {
      const { api, params } = await openSession(cli, reference);
      const result = await api.call("GET /api/sessions/:id/messages", { params, query });
      const parts = result.messages.map(({ role, ts, text }) => `[${timeText(ts)}] ${role}\n${text}`);
      if (result.pendingQuestion) parts.push(`Waiting for an answer to: ${result.pendingQuestion}`);
      const none = result.unavailable === "file-missing" ? "the transcript's file is gone" : "no messages";
      cli.print(result, () => parts.join("\n\n") || none);
    });

  program
    .command("screen")
    .description("Show the last lines of a session's terminal, such as a failed setup's log")
    .argument(...SESSION_ARGUMENT)
    .option("-n, --lines <count>", "how many lines, at most 5000", wholeNumber(1, 5000), 100)
    .action(async (reference: string, query: { lines: number }) => {
      const { api, params } = await openSession(cli, reference);
      const screen = await api.call("GET /api/sessions/:id/screen", { params, query });
      cli.print(screen, () => screen.text ?? "the terminal is gone");
    });

  program
    .command("agents")
    .description("List the agents, with their models and efforts")
    .action(async () => {
      const { api } = await cli.connect<HerdApi>("submit");
      const agents = await api.call("GET /api/agents");
      const describe = (agent: (typeof agents)[number]): string =>
        fields({
          agent: agent.default ? `${agent.id} (default)` : agent.id,
          program: agent.path ?? "not installed",
          models: agent.models.map((model) => model.id).join(", "),
          efforts: agent.efforts.join(", "),
        });
      cli.print(agents, () => agents.map(describe).join("\n\n"));
    });
};

async function status(cli: Cli): Promise<void> {
  const connection = await cli.connect<HerdApi>("read");
  const { api, url } = connection;
  const [serverVersion, sessions, holds] = await Promise.all([
    connection.serverVersion(),
    api.call("GET /api/sessions"),
    api.call("GET /api/holds"),
  ]);
  const byStatus: Record<string, number> = {};
  for (const { status, connection } of sessions) {
    const shown = connection?.state === "disconnected" ? connection.state : status;
    byStatus[shown] = (byStatus[shown] ?? 0) + 1;
  }
  const [total, held] = [sessions.length, Object.keys(holds).length];
  const counts = Object.entries(byStatus).map(([name, count]) => `${count} ${name}`);
  const versions = { serverVersion, cliVersion: version, versionMatch: serverVersion === version };
  cli.print({ url, ...versions, sessions: { total, byStatus }, held }, () =>
    fields({
      server: `${url} (${serverVersion ?? "unknown version"})`,
      cli: version,
      sessions: total > 0 ? `${total} (${counts.join(", ")})` : 0,
      held,
    }),
  );
}

function registerSessions(sessions: Command, cli: Cli): void {
  sessions
    .command("list")
    .alias("ls")
    .description("List the active sessions")
    .option("--all", "add the archived ones")
    .action(async ({ all }: { all?: boolean }) => {
      const { api } = await cli.connect<HerdApi>(all ? "full" : "read");
      const found = await (all ? allSessions(api) : api.call("GET /api/sessions"));
      const headings = ["SESSION", "STATUS", "PHASE", "AGENT", "REPO", "NAME"];
      const row = (it: Session): string[] => {
        const repo = it.repoPath.slice(it.repoPath.lastIndexOf("/") + 1);
        const state = it.connection?.state === "disconnected" ? ["disconnected", ""] : [it.status, it.phase];
        return [it.desig, ...state, agentText(it), repo, it.name];
      };
      cli.print(found, () => table(headings, found.map(row), "no sessions"));
    });

  sessions
    .command("show")
    .description("Show one session, with the question or menu that it waits on")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api } = await cli.connect<HerdApi>("read");
      const session = await findSession(api, reference);
      const [conversation, blocks] = await Promise.all([
        ifAllowed(api.call("GET /api/sessions/:id/messages", { params: { id: session.id }, query: { limit: 0 } })),
        ifAllowed(api.call("GET /api/blocks")),
      ]);
      if (!conversation) warn("awaitingInput and pendingQuestion need a 'full' token.");
      const { awaitingInput = null, pendingQuestion = null } = conversation ?? {};
      const block = blocks?.[session.id] ?? null;
      const shown = { ...session, awaitingInput, pendingQuestion, block };
      cli.print(shown, () => sessionText(session, pendingQuestion, block));
    });
}

export function agentText({ terminal, agentProvider, model, effort }: Session): string {
  return terminal ? "shell" : [agentProvider, model, effort].filter(Boolean).join(" ");
}

function sessionText(session: Session, question: string | null, block: Block | null): string {
  const { diffSize, tokens, activity } = session;
  const menu = block && [block.title, ...block.options.map(({ label }, index) => `${index + 1}. ${label}`)].join("\n");
  return fields({
    session: `${session.desig} (${session.id})`,
    name: session.name,
    machine: session.host && `${session.host.name}, ${session.connection?.state}`,
    status: session.status,
    phase: session.phase,
    halted: session.haltReason ? [session.haltReason, session.haltMessage].filter(Boolean).join(": ") : undefined,
    doing: activity ? `${activity.tool}: ${activity.summary}` : undefined,
    asks: menu ?? question ?? undefined,
    steers: session.pendingSteers > 0 ? `${session.pendingSteers} waiting` : undefined,
    agent: agentText(session),
    repo: session.repoPath,
    branch: session.branch && `${session.branch} (from ${session.baseBranch})`,
    worktree: session.worktreePath,
    changes: diffSize ? `${diffSize.files} file(s), +${diffSize.additions} -${diffSize.deletions}` : undefined,
    tokens: tokens ? `${tokens.input + tokens.cacheRead + tokens.cacheWrite} in, ${tokens.output} out` : undefined,
    created: timeText(session.createdAt),
    archived: timeText(session.archivedAt) ?? undefined,
    prompt: session.prompt,
  });
}

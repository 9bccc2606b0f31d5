import { parseDuration, wholeNumber } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { table, timeText } from "../../base/cli/output";
import type { HerdApi } from "../routes";
import { allSessions, designations, findSession, openSession, SESSION_ARGUMENT } from "./lookup";

export const registerHistory: Register = (program, cli) => {
  program
    .commandsGroup("History:")
    .command("checkpoints")
    .description("List the saved states of a session's worktree, one for each turn")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, params } = await openSession(cli, reference);
      const checkpoints = await api.call("GET /api/sessions/:id/checkpoints", { params });
      const rows = checkpoints.map(({ n, at, kind, size, label, skipped }) => {
        const change = `${size.files} file(s), +${size.additions} -${size.deletions}`;
        return [n, timeText(at), kind, skipped.length > 0 ? `${change}; ${skipped.length} too large` : change, label];
      });
      cli.print(checkpoints, () => table(["N", "TIME", "KIND", "CHANGE", "LABEL"], rows, "no checkpoints"));
    });

  program
    .command("rewind")
    .description("Put a worktree's files back as they were at a checkpoint; this can be undone")
    .argument(...SESSION_ARGUMENT)
    .argument("<n>", "the checkpoint's number", wholeNumber(0))
    .action(async (reference: string, n: number) => {
      const { api, session, params } = await openSession(cli, reference);
      const result = await api.call("POST /api/sessions/:id/checkpoints/:n/rewind", {
        params: { ...params, n: `${n}` },
      });
      const undo = `shepherd rewind ${session.desig} ${result.undo}`;
      cli.print({ ...result, ...params }, () => `rewound ${session.desig} to checkpoint ${n}; \`${undo}\` undoes it`);
    });

  program
    .command("timeline")
    .description("Show what Shepherd did and why, in one session or in all")
    .argument("[session]", SESSION_ARGUMENT[1])
    .option("--since <duration>", "only this far back, such as 30m or 12h", parseDuration)
    .action(async (reference: string | undefined, flags: { since?: number }) => {
      const { api } = await cli.connect<HerdApi>("full");
      const since = flags.since === undefined ? 0 : Date.now() - flags.since;
      const session = reference === undefined ? null : await findSession(api, reference);
      const all = await (session
        ? api.call("GET /api/sessions/:id/timeline", { params: { id: session.id } })
        : api.call("GET /api/timeline", { query: { since } }));
      const entries = all.filter((entry) => entry.at >= since);
      const desigOf = designations(session ? [session] : cli.printsJson ? [] : await allSessions(api));
      const rows = entries.map(({ at, sessionId, kind, text }) => [timeText(at), desigOf(sessionId), kind, text]);
      cli.print(entries, () => table(["TIME", "SESSION", "KIND", "WHAT"], rows, "nothing happened"));
    });

  program
    .command("search")
    .description("Search the conversations of all sessions, archived ones too")
    .argument("<words...>", "what to look for")
    .action(async (words: string[]) => {
      const { api } = await cli.connect<HerdApi>("full");
      const hits = await api.call("GET /api/search", { query: { q: words.join(" ") } });
      const desigOf = designations(cli.printsJson ? [] : await allSessions(api));
      const rows = hits.map(({ sessionId, ts, role, excerpt }) => [desigOf(sessionId), timeText(ts), role, excerpt]);
      cli.print(hits, () => table(["SESSION", "TIME", "FROM", "TEXT"], rows, "nothing found"));
    });
};

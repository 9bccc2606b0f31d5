import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { fields, table, warn } from "../../base/cli/output";
import type { UpkeepApi } from "../feature";
import type { Learning } from "../wire";

const ACTIONS = {
  dismiss: "Turn a proposed rule down",
  retire: "Stop giving a rule to agents",
  restore: "Bring a retired rule back",
  promote: "Open a pull request that adds a rule to CLAUDE.md",
} as const;

/** Whole, and not in a table: nobody should approve a rule whose end was cut off. */
function learningText(it: Learning): string {
  return fields({
    [it.id]: it.rule,
    status: it.status,
    why: it.rationale,
    paths: it.scopeGlobs.join(", ") || undefined,
    replaces: it.replaces ?? undefined,
    helped: it.injectedCount ? `${it.helpfulCount} of ${it.injectedCount} sessions` : undefined,
    pr: it.promotion ? it.promotion.url || `#${it.promotion.number}` : undefined,
  });
}

export const registerLearnings: Register = (program, cli) => {
  const connect = async () => (await cli.connect<UpkeepApi>("full")).api;
  const show = (learning: Learning): void => cli.print(learning, () => learningText(learning));
  const learnings = program.command("learnings").description("Review the house rules that are distilled from signals");
  learnings
    .command("list", { isDefault: true })
    .description("List a repository's rules")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const book = await (await connect()).call("GET /api/learnings", {
        query: { repo: await repoArgument(flags.repo) },
      });
      if (book.distiller.error) warn(`the distiller's last run failed: ${book.distiller.error}`);
      cli.print(book, () => book.learnings.map(learningText).join("\n\n") || "no rules");
    });
  learnings
    .command("pending")
    .description("List the proposed rules of all repositories")
    .action(async () => {
      const pending = await (await connect()).call("GET /api/learnings/pending");
      cli.print(pending, () => pending.map((it) => `${it.repoPath}\n${learningText(it)}`).join("\n\n") || "none");
    });
  learnings
    .command("signals")
    .description("List a repository's newest signals")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const signals = await (await connect()).call("GET /api/signals", {
        query: { repo: await repoArgument(flags.repo) },
      });
      const rows = signals.map(({ id, kind, payload }) => [id, kind, payload]);
      cli.print(signals, () => table(["ID", "KIND", "TEXT"], rows, "no signals"));
    });
  learnings
    .command("distill")
    .description("Run the distiller on a repository now")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const query = { repo: await repoArgument(flags.repo) };
      const started = await (await connect()).call("POST /api/learnings/distill", { query });
      cli.print(started, () => "Started. `shepherd learnings` will show what it proposes.");
    });
  learnings
    .command("approve <id>")
    .description("Give a proposed rule to new agents")
    .option("--rule <text>", "your own wording")
    .action(async (id: string, { rule }: { rule?: string }) =>
      show(await (await connect()).call("POST /api/learnings/:id/approve", { params: { id }, body: { rule } })),
    );
  for (const name of Object.keys(ACTIONS) as (keyof typeof ACTIONS)[]) {
    learnings
      .command(`${name} <id>`)
      .description(ACTIONS[name])
      .action(async (id: string) =>
        show(await (await connect()).call(`POST /api/learnings/:id/${name}`, { params: { id } })),
      );
  }
};

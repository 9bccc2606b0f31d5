import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { table } from "../../base/cli/output";
import type { HerdApi } from "../../herd/routes";
import type { IssuesApi } from "../issues/feature";
import { describeDrain } from "./words";

export const registerDrain: Register = (program, cli) => {
  const drain = program.command("drain").description("Start labelled issues without being asked");
  const connect = async () => (await cli.connect<IssuesApi & HerdApi>("full")).api;

  drain
    .command("status")
    .description("Show what each drained repository waits for")
    .action(async () => {
      const all = await (await connect()).call("GET /api/drain");
      const rows = all.map((it) => [
        it.repoPath,
        `${it.inFlight}/${it.max}`,
        it.queued ?? "?",
        it.epicParent && `#${it.epicParent}`,
        describeDrain(it),
      ]);
      cli.print(all, () =>
        table(["REPOSITORY", "RUNNING", "QUEUED", "EPIC", "STATE"], rows, "No repository is drained."),
      );
    });

  drain
    .command("queue")
    .description("List the issues that the drain would start, in order")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const query = { repo: await repoArgument(flags.repo) };
      const queue = await (await connect()).call("GET /api/drain/queue", { query });
      const rows = queue.map(({ number, title, url }) => [`#${number}`, title, url]);
      cli.print(queue, () => table(["ISSUE", "TITLE", "URL"], rows, "No issue is ready to start."));
    });

  for (const autoDrainEnabled of [true, false]) {
    const word = autoDrainEnabled ? "on" : "off";
    drain
      .command(autoDrainEnabled ? "start" : "stop")
      .description(`Turn a repository's drain ${word}`)
      .option(...REPO_FLAG)
      .action(async (flags: { repo?: string }) => {
        const repo = await repoArgument(flags.repo);
        await (await connect()).call("PUT /api/repo-config", { query: { repo }, body: { autoDrainEnabled } });
        cli.print({ ok: true, repo, autoDrainEnabled }, () => `the drain is ${word} for ${repo}`);
      });
  }
};

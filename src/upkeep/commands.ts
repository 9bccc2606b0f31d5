import { REPO_FLAG, repoArgument } from "../base/cli/arguments";
import type { Register } from "../base/cli/cli";
import { table, timeText } from "../base/cli/output";
import type { UpkeepApi } from "./feature";
import { registerLearnings } from "./learnings/commands";
import { registerLens } from "./lens/commands";

export const registerUpkeep: Register = (program, cli) => {
  program.commandsGroup("Upkeep:");
  registerLens(program, cli);
  registerLearnings(program, cli);
  program
    .command("readiness")
    .description("Score a repository's guardrails for agents")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const { api } = await cli.connect<UpkeepApi>("read");
      const found = await api.call("GET /api/readiness", { query: { repo: await repoArgument(flags.repo) } });
      const rows = found.checks.map((it) => [it.label, it.weight, it.evidence.join(", ") || "missing"]);
      cli.print(found, () =>
        found.applicable
          ? `Score: ${found.score} of 100\n\n${table(["CHECK", "WEIGHT", "EVIDENCE"], rows)}`
          : "Only JavaScript, TypeScript and Rust repositories are scored.",
      );
    });
  program
    .command("doc-agent")
    .description("List the doc agent's runs on a repository")
    .option(...REPO_FLAG)
    .option("--run", "start one")
    .action(async (flags: { repo?: string; run?: boolean }) => {
      const { api } = await cli.connect<UpkeepApi>("full");
      const query = { repo: await repoArgument(flags.repo) };
      if (flags.run) await api.call("POST /api/doc-agent", { query });
      const runs = await api.call("GET /api/doc-agent/runs", { query });
      const rows = runs.map((it) => [timeText(it.startedAt), it.trigger, it.outcome ?? "running", it.url || it.detail]);
      cli.print(runs, () => table(["TIME", "TRIGGER", "OUTCOME", "DETAIL"], rows, "no runs"));
    });
  program
    .command("maintain")
    .description("Show the bands of Shepherd's own health, and what was done about them")
    .option("--sweep", "read them now")
    .action(async (flags: { sweep?: boolean }) => {
      const { api } = await cli.connect<UpkeepApi>("full");
      if (flags.sweep) await api.call("POST /api/maintain/sweep");
      const state = await api.call("GET /api/maintain");
      const readings = state.readings.map(({ id, tier, text }) => [id, tier, text]);
      const runs = state.runs.map((it) => [
        timeText(it.reading.at),
        it.reading.id,
        it.outcome ?? "running",
        it.url || it.detail,
      ]);
      cli.print(state, () =>
        state.enabled
          ? `${table(["BAND", "TIER", "READING"], readings, "no readings")}\n\n${table(["TIME", "BAND", "OUTCOME", "DETAIL"], runs, "no runs")}`
          : "The maintain loop is off. Start the server with SHEPHERD_MAINTAIN_LOOP=1.",
      );
    });
  program
    .command("plugins")
    .description("List the plugins and their health")
    .action(async () => {
      const found = await (await cli.connect<UpkeepApi>("full")).api.call("GET /api/plugins");
      const rows = found.plugins.map(({ id, version, health, lastError }) => [id, version, health, lastError]);
      cli.print(found, () => table(["ID", "VERSION", "HEALTH", "ERROR"], rows, `no plugins in ${found.folder}`));
    });
};

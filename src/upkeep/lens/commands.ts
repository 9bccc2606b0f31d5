import { Option } from "commander";
import type { Register } from "../../base/cli/cli";
import { table, timeText } from "../../base/cli/output";
import type { UpkeepApi } from "../feature";
import type { Lens, Range } from "../wire";
import { duration, figures, percent, sampleText } from "./figures";

function lensText({ range, totals, repos, incidents, trend, tasks }: Lens): string {
  return [
    table(
      [range.toUpperCase(), "", ""],
      figures(totals).map(({ label, text, note }) => [label, text, note]),
    ),
    table(
      ["REPOSITORY", "MERGED", "LEAD TIME", "FIRST PASS"],
      repos.map((it) => [
        it.repoPath,
        it.mergedTasks,
        sampleText(it.leadTimeMs, duration),
        sampleText(it.firstPassRate, percent),
      ]),
      "",
    ),
    table(
      ["DAY", "MERGED", "LEAD TIME", "FIRST PASS"],
      trend
        .filter((it) => it.mergedTasks > 0)
        .map((it) => [
          it.day,
          it.mergedTasks,
          sampleText(it.leadTimeMs, duration),
          sampleText(it.firstPassRate, percent),
        ]),
      "",
    ),
    table(
      ["INCIDENT", "TIMES", "SESSIONS"],
      incidents.map((it) => [it.kind, it.occurrences, it.sessions]),
      "no incidents",
    ),
    table(
      ["TASK", "MERGED", "LEAD TIME", "REWORK", "TITLE"],
      tasks.map((it) => [
        it.desig,
        timeText(it.mergedAt),
        it.leadTimeMs && duration(it.leadTimeMs),
        it.reworkCycles,
        it.title,
      ]),
      "",
    ),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const registerLens: Register = (program, cli) => {
  program
    .command("delivery")
    .description("Show lead time, first-pass rate, rework and incidents")
    .addOption(new Option("--range <range>", "how far back").choices(["24h", "7d", "30d", "all"]).default("7d"))
    .action(async ({ range }: { range: Range }) => {
      const { api } = await cli.connect<UpkeepApi>("read");
      const lens = await api.call("GET /api/usage/delivery", { query: { range } });
      cli.print(lens, () => lensText(lens));
    });
};

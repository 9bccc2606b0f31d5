import { Option } from "commander";
import { wholeNumber } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { table, timeText } from "../../base/cli/output";
import type { UsageApi } from "./feature";
import { WINDOW_LABELS, WINDOW_NAMES } from "./labels";
import type { Limits, Projection, TokenReport } from "./wire";

const GROUPS = {
  day: ({ days }) => days.map((row) => ({ ...row, label: row.day })),
  repo: ({ repos }) => repos.map((row) => ({ ...row, label: row.repoPath })),
  session: ({ sessions }) => sessions.map((row) => ({ ...row, label: `${row.desig} ${row.name}` })),
  role: ({ roles }) => roles.map((row) => ({ ...row, label: row.role })),
} satisfies Record<string, (report: TokenReport) => (TokenReport["total"] & { label: string })[]>;

function windowsText(limits: Limits, projections: Projection[]): string {
  const rows = limits.providers.flatMap((of) =>
    WINDOW_NAMES.flatMap((name) => {
      const window = of[name];
      const spentAt = projections.find((it) => it.provider === of.provider && it.window === name)?.spentAt;
      if (!window) return [];
      return [
        [of.provider, WINDOW_LABELS[name], `${Math.floor(window.pct)}%`, timeText(window.resetAt), timeText(spentAt)],
      ];
    }),
  );
  const unknown = "No agent has reported its limits yet. They come with a subscription's first answer.";
  return table(["AGENT", "WINDOW", "USED", "RESETS", "RUNS OUT"], rows, unknown);
}

export const registerUsage: Register = (program, cli) => {
  program
    .command("usage")
    .description("Show each agent's usage windows, and the tokens used")
    .addOption(new Option("--by <group>", "how to group the tokens").choices(Object.keys(GROUPS)).default("day"))
    .option("--days <count>", "how many days to count, today included", wholeNumber(1, 366), 7)
    .action(async ({ by, days }: { by: keyof typeof GROUPS; days: number }) => {
      const { api } = await cli.connect<UsageApi>("full");
      const [{ limits, projections }, tokens] = await Promise.all([
        api.call("GET /api/usage/limits"),
        api.call("GET /api/usage/tokens", { query: { days } }),
      ]);
      cli.print({ limits, projections, tokens }, () => {
        const rows = [...GROUPS[by](tokens), { ...tokens.total, label: "all" }].map((row) => [
          row.label,
          ...[row.input, row.output, row.cacheRead, row.cacheWrite, row.total].map((count) =>
            count.toLocaleString("en"),
          ),
        ]);
        const headings = [by.toUpperCase(), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "TOTAL"];
        return `${windowsText(limits, projections)}\n\n${table(headings, rows)}`;
      });
    });
};

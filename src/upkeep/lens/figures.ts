// The lens in words, the same for the CLI and the HUD. Both load this, so it imports only types.
import type { Sample, Stats } from "../wire";

export function percent(share: number): string {
  return `${Math.round(share * 100)}%`;
}

export function duration(ms: number): string {
  const minutes = Math.round(ms / 60_000);
  if (minutes < 60) return ms < 60_000 ? `${Math.floor(ms / 1000)}s` : `${minutes}m`;
  return minutes < 48 * 60 ? `${(minutes / 60).toFixed(1)}h` : `${(minutes / (24 * 60)).toFixed(1)}d`;
}

const count = (value: number): string => String(Math.round(value * 100) / 100);

export function sampleText({ value }: Sample, format: (value: number) => string): string {
  return value === null ? "–" : format(value);
}

export function figures(stats: Stats): { label: string; text: string; note: string }[] {
  const figure = (label: string, sample: Sample, format: (value: number) => string, kind = "of") => ({
    label,
    text: sampleText(sample, format),
    note: sample.n ? `${kind} ${sample.n}` : "not measured",
  });
  return [
    { label: "Merged", text: String(stats.mergedTasks), note: `${stats.unreviewed} unreviewed` },
    figure("Lead time", stats.leadTimeMs, duration, "median of"),
    figure("First pass", stats.firstPassRate, percent),
    figure("Rework rounds", stats.reworkCyclesMean, count, "mean of"),
    figure("To first review", stats.timeToFirstReviewMs, duration, "median of"),
    figure("First push green", stats.firstPushGreenRate, percent),
    figure("Plans reworked", stats.planReworkRate, percent),
    figure("Left their plan", stats.planDriftRate, percent),
    { label: "Critic errors", text: String(stats.criticErrors), note: "runs with no verdict" },
  ];
}

import { type ReactNode, useState } from "react";
import { duration, figures, percent, sampleText } from "../../src/upkeep/lens/figures";
import type { Lens, Range } from "../../src/upkeep/wire";
import { baseName, plural } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { BarList, ColumnChart } from "../ui/chart";
import { Age } from "../ui/figures";
import { Badge, EmptyState, Notice, Row, Section, Stack } from "../ui/layout";
import { Segmented } from "../ui/tabs";
import { Health } from "./health";
import { Item, Items } from "./item";
import styles from "./upkeep.module.css";

const RANGES: { value: Range; label: string }[] = [
  { value: "24h", label: "24 hours" },
  { value: "7d", label: "7 days" },
  { value: "30d", label: "30 days" },
  { value: "all", label: "All" },
];

export function Delivery(): ReactNode {
  const [range, setRange] = useState<Range>("7d");
  const { data: lens, error, reload } = useApi("GET /api/usage/delivery", { query: { range } });
  useServerEvent("delivery:update", reload);
  const incidents = lens?.incidents.map(({ kind, occurrences, sessions }) => ({
    label: `${kind.replace("_", " ")}${sessions ? `, in ${plural(sessions, "session")}` : ""}`,
    value: occurrences,
  }));
  return (
    <Stack gap={4}>
      <Row>
        <Segmented<Range> label="Range" value={range} options={RANGES} onChange={setRange} />
      </Row>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {lens?.totals.mergedTasks === 0 && (
        <EmptyState title="Nothing merged in this range">
          Each task is measured when its pull request merges.
        </EmptyState>
      )}
      {lens && lens.totals.mergedTasks > 0 && <Merged lens={lens} />}
      {incidents && incidents.length > 0 && (
        <Section title="Incidents">
          <BarList label="Incidents by kind" data={incidents} format={String} />
        </Section>
      )}
      <Health />
      {lens && lens.tasks.length > 0 && (
        <Section title="Latest merges">
          <Items>
            {lens.tasks.map(({ sessionId, desig, title, repoPath, leadTimeMs, reworkCycles, mergedAt }) => (
              <Item
                key={sessionId}
                title={title}
                note={`${desig} · ${baseName(repoPath)}${leadTimeMs === null ? "" : ` · took ${duration(leadTimeMs)}`}`}
              >
                {reworkCycles > 0 && <Badge>{plural(reworkCycles, "rework round")}</Badge>}
                <Age at={mergedAt} ago />
              </Item>
            ))}
          </Items>
        </Section>
      )}
    </Stack>
  );
}

function Merged({ lens: { totals, trend, repos } }: { lens: Lens }): ReactNode {
  const chart = (
    label: string,
    read: (day: Lens["trend"][number]) => number | null,
    format: (value: number) => string,
  ) => {
    // A day with nothing to measure is left out, since a column of no height would say "zero".
    const data = trend.flatMap((day) => (read(day) === null ? [] : [{ label: day.day, value: read(day) ?? 0 }]));
    return (
      data.length > 0 && (
        <div>
          <Section title={label} note="by day">
            <ColumnChart label={`${label} by day`} data={data} format={format} />
          </Section>
        </div>
      )
    );
  };
  return (
    <>
      <dl className={styles.figures}>
        {figures(totals).map(({ label, text, note }) => (
          <div key={label}>
            <dt className={styles.note}>{label}</dt>
            <dd className={styles.figure}>{text}</dd>
            <dd className={styles.note}>{note}</dd>
          </div>
        ))}
      </dl>
      <div className={styles.charts}>
        {chart("Merged", (day) => day.mergedTasks, String)}
        {chart("Lead time", (day) => day.leadTimeMs.value, duration)}
        {chart("First pass", (day) => day.firstPassRate.value, percent)}
      </div>
      {repos.length > 1 && (
        <Section title="Repositories">
          <Items>
            {repos.map(({ repoPath, mergedTasks, leadTimeMs, firstPassRate }) => (
              <Item
                key={repoPath}
                title={baseName(repoPath)}
                note={`Lead time ${sampleText(leadTimeMs, duration)} · first pass ${sampleText(firstPassRate, percent)}`}
              >
                {mergedTasks} merged
              </Item>
            ))}
          </Items>
        </Section>
      )}
    </>
  );
}

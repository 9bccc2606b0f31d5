import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { compact, sessionPath } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { repoNames } from "../herd/arrange";
import { BarList, ColumnChart } from "../ui/chart";
import { Notice, Section, Stack } from "../ui/layout";
import { Segmented } from "../ui/tabs";
import styles from "./usage.module.css";

const RANGES = ["7", "30", "90"].map((value) => ({ value, label: `${value} days` }));
const LISTED = 10;
/** The days are the server's dates, which no time zone may shift. */
const dayName = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

export function TokenCharts(): ReactNode {
  const [days, setDays] = useState("7");
  const { data, error, reload } = useApi("GET /api/usage/tokens", { query: { days: Number(days) } });
  useServerEvent("session:turn-ended", reload);
  useServerEvent("job:changed", reload);
  const names = repoNames(data?.repos.map(({ repoPath }) => repoPath) ?? []);
  const groups = data && {
    "By repository": data.repos.map(({ repoPath, total }) => ({ label: names.get(repoPath), value: total })),
    "By session": data.sessions.map(({ desig, name, total }) => ({
      label: <Link href={sessionPath({ desig })}>{`${desig} ${name}`}</Link>,
      value: total,
    })),
    "By role": data.roles.map(({ role, total }) => ({ label: role, value: total })),
  };
  const range = <Segmented label="Range" options={RANGES} value={days} onChange={setDays} />;
  return (
    <Section title="Tokens" note={data && compact(data.total.total)} actions={range}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data?.total.total === 0 && <Notice>No agent has used tokens in these days.</Notice>}
      {groups && data.total.total > 0 && (
        <>
          <p className={styles.note}>
            {compact(data.total.input)} input · {compact(data.total.output)} output · {compact(data.total.cacheRead)}{" "}
            cache read · {compact(data.total.cacheWrite)} cache write
          </p>
          <ColumnChart
            label="Tokens by day"
            data={data.days.map(({ day, total }) => ({ label: dayName.format(new Date(day)), value: total }))}
            format={compact}
          />
          <div className={styles.groups}>
            {Object.entries(groups).map(([title, rows]) => (
              <Stack key={title} gap={2}>
                <h3>{title}</h3>
                <BarList label={title} data={rows.slice(0, LISTED)} format={compact} />
              </Stack>
            ))}
          </div>
        </>
      )}
    </Section>
  );
}

import { type ReactNode, useState } from "react";
import { WINDOW_LABELS, WINDOW_MS, WINDOW_NAMES } from "../../src/intake/usage/labels";
import type { Projection, ProviderLimits, Reading, WindowName } from "../../src/intake/usage/wire";
import { moment } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { StepChart } from "../ui/chart";
import { Notice, Section, Stack } from "../ui/layout";
import styles from "./usage.module.css";

const SPANS: Record<WindowName, { label: string; ms: number }> = {
  session5h: { label: "24 hours ago", ms: 24 * 3600_000 },
  week: { label: "7 days ago", ms: WINDOW_MS.week },
};

export function WindowCharts(): ReactNode {
  const current = useApi("GET /api/usage/limits", {});
  const history = useApi("GET /api/usage/history", {});
  const settings = useApi("GET /api/settings", {});
  useServerEvent("usage:limits", current.reload);
  useServerEvent("usage:limits", history.reload);
  const [now, setNow] = useState(Date.now);
  useServerEvent("usage:limits", () => setNow(Date.now()));
  useServerEvent("settings:changed", settings.reload);
  const holdAt = settings.data?.usageHoldEnabled ? Number(settings.data.usageHoldPct) : undefined;
  const error = current.error ?? history.error;
  return (
    <Section title="Limits" note={holdAt !== undefined && `New tasks are held from ${holdAt}%`}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {current.data?.limits.providers.length === 0 && (
        <Notice>No agent has reported its limits yet. They come with the first answer on a subscription.</Notice>
      )}
      <div className={styles.windows}>
        {current.data?.limits.providers.flatMap((limits) =>
          WINDOW_NAMES.map((name) => (
            <WindowChart
              key={`${limits.provider} ${name}`}
              limits={limits}
              name={name}
              now={now}
              holdAt={holdAt}
              projection={current.data?.projections.find((it) => it.provider === limits.provider && it.window === name)}
              readings={history.data?.filter((it) => it.provider === limits.provider && it.name === name) ?? []}
            />
          )),
        )}
      </div>
    </Section>
  );
}

interface WindowProps {
  limits: ProviderLimits;
  name: WindowName;
  now: number;
  holdAt?: number;
  projection?: Projection;
  readings: Reading[];
}

function WindowChart({ limits, name, now, holdAt, projection, readings }: WindowProps): ReactNode {
  const window = limits[name];
  if (!window) return null;
  const points = readings.flatMap(({ at, pct, resetAt }, index) => [
    { at, value: pct },
    ...(resetAt < (readings[index + 1]?.at ?? now) ? [{ at: resetAt, value: 0 }] : []),
  ]);
  const [title, span, pct] = [`${limits.provider}, ${WINDOW_LABELS[name]}`, SPANS[name], Math.floor(window.pct)];
  return (
    <Stack gap={1}>
      <h3>{title}</h3>
      <p>
        <span className={styles.percent} data-high={pct >= (holdAt ?? 100)}>
          {pct}%
        </span>{" "}
        <span className={styles.note}>
          {window.resetAt ? `resets ${moment(window.resetAt)}` : "has reset"}
          {projection?.spentAt && ` · at this pace it runs out ${moment(projection.spentAt)}`}
        </span>
      </p>
      <StepChart
        label={`${title}: use since ${span.label}, now ${pct}%`}
        points={points}
        from={{ label: span.label, value: now - span.ms }}
        to={{ label: "now", value: now }}
        top={{ label: "100%", value: 100 }}
        mark={holdAt}
      />
    </Stack>
  );
}

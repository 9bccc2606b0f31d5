import type { ReactNode } from "react";
import type { Reading } from "../../src/upkeep/wire";
import { api } from "../data/api";
import { baseName } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Badge, Section } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { ForgeLink, Item, Items, Note } from "./item";

const BANDS: Record<Reading["band"], string> = {
  critic_error_rate: "Critic errors",
  incident_spike: "Incidents",
  first_pass_collapse: "First pass",
  dead_code_drift: "Dead code",
};

export function Health(): ReactNode {
  const { data, reload } = useApi("GET /api/maintain", {});
  const [busy, attempt] = useAttempt();
  useServerEvent("maintain:update", reload);
  if (!data?.enabled) return null;
  const [first] = data.readings;
  const sweep = (
    <Button disabled={busy} onClick={() => attempt(() => api.call("POST /api/maintain/sweep"))}>
      Measure now
    </Button>
  );
  return (
    <Section title="Shepherd's health" note={first && <Age at={first.at} ago />} actions={sweep}>
      {first ? (
        <Items>
          {data.readings.map(({ id, band, subject, text, tier }) => {
            const run = data.runs.find(({ reading }) => reading.id === id);
            const deed = run && ` · last run: ${run.outcome ? run.detail : "under way"}`;
            return (
              <Item key={id} title={BANDS[band] + (subject ? `: ${baseName(subject)}` : "")} note={text + (deed ?? "")}>
                <ForgeLink url={run?.url} />
                {tier > 0 && <Badge tone={tier > 1 ? "danger" : "attention"}>Tier {tier}</Badge>}
              </Item>
            );
          })}
        </Items>
      ) : (
        <Note>It is measured once a day.</Note>
      )}
    </Section>
  );
}

import type { ReactNode } from "react";
import { Link } from "wouter";
import type { SlotStatus } from "../../src/machine/wire";
import { api } from "../data/api";
import { useCell } from "../data/cell";
import { plural, sessionPath } from "../data/format";
import { useEntry } from "../data/live";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Notice, Section } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { attempt } from "../ui/toast";
import { Line, Lines } from "./line";
import { slot } from "./live";

const STATES: Record<string, string> = {
  running: "Started",
  lingering: "Left processes running",
  offered: "Was offered the slot",
  queued: "Began to wait",
};

function JobLine({ job }: { job: SlotStatus["jobs"][number] }): ReactNode {
  const { id, sessionId, state, since, command, estimateMs } = job;
  const session = useEntry(sessionId ?? undefined)?.session;
  const release = (): unknown => attempt(() => api.call("DELETE /api/heavy-slot/jobs/:id", { params: { id } }));
  const owner = sessionId ? "An archived session" : "Your terminal";
  return (
    <Line
      glyph={<StateGlyph kind={state === "queued" || state === "offered" ? "idle" : "working"} />}
      label={session ? <Link href={sessionPath(session)}>{session.name}</Link> : owner}
      action={
        <Button title="Its processes run on" onClick={release}>
          Release
        </Button>
      }
    >
      <code>{command}</code>
      <div>
        {STATES[state]} <Age at={since} ago />
        {estimateMs !== null && ` · usually takes ${Math.ceil(estimateMs / 1000)} s`}
      </div>
    </Line>
  );
}

export function HeavyChecks(): ReactNode {
  const status = useCell(slot);
  const note = status && (status.slots > 0 ? plural(status.slots, "slot") : "no limit");
  return (
    <Section title="Heavy checks" note={note}>
      {status?.pressure && <Notice tone="attention">Memory is short, so heavy checks and new sessions wait.</Notice>}
      <Lines empty={status ? "No test, type check or build holds a slot." : "Reading…"}>
        {(status?.jobs ?? []).map((job) => (
          <JobLine key={job.id} job={job} />
        ))}
      </Lines>
    </Section>
  );
}

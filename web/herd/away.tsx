import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TimelineEntry } from "../../src/herd/wire";
import { useCell } from "../data/cell";
import { moment, sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { Button, IconButton } from "../ui/button";
import { InlineText } from "../ui/inline-text";
import { Section } from "../ui/layout";
import { absence } from "./absence";
import { Note, useSessionLookup } from "./note";

const FIRST_SESSIONS = 3;

/** Steps on the way to something else that the timeline also records. */
const ROUTINE = new Set(["launched", "trusted", "setup", "steer-delivered", "steer-sent"]);

/** How sessions are counted, by the last thing that happened in each; the most pressing first. */
const OUTCOMES: { label: string; kinds: string[] }[] = [
  { label: "failed", kinds: ["turn-failed", "launch-failed", "steer-failed", "checkpoint-failed"] },
  { label: "stranded", kinds: ["stranded"] },
  { label: "ended a turn", kinds: ["turn-ended"] },
  { label: "archived", kinds: ["archived"] },
  { label: "started", kinds: ["created"] },
];

function outcomeOf({ kind }: TimelineEntry): { rank: number; label: string } {
  const rank = OUTCOMES.findIndex(({ kinds }) => kinds.includes(kind));
  return { rank: rank < 0 ? OUTCOMES.length : rank, label: OUTCOMES[rank]?.label ?? "changed" };
}

export function Away(): ReactNode {
  const away = useCell(absence);
  const [expanded, setExpanded] = useState(false);
  const timeline = useApi("GET /api/timeline", away && { query: { since: away.from } }).data ?? [];
  const news = timeline.filter(({ at, kind }) => away && at <= away.to && !ROUTINE.has(kind));
  const latest = [...new Map(news.map((entry) => [entry.sessionId, entry])).values()].sort(
    (a, b) => outcomeOf(a).rank - outcomeOf(b).rank || b.at - a.at,
  );
  const find = useSessionLookup(latest.map((entry) => entry.sessionId));
  if (!away || latest.length === 0) return null;

  const counts = [...Map.groupBy(latest, (entry) => outcomeOf(entry).label)].map(
    ([label, entries]) => `${entries.length} ${label}`,
  );
  const actions = (
    <>
      {latest.length > FIRST_SESSIONS && (
        <Button variant="quiet" onClick={() => setExpanded(!expanded)}>
          {expanded ? "Fewer" : `All ${latest.length}`}
        </Button>
      )}
      <IconButton icon={X} label="Dismiss the summary" onClick={() => absence.set(null)} />
    </>
  );
  const note = (
    <span className="desktop-only">
      Since {moment(away.from)}: {counts.join(", ")}
    </span>
  );
  return (
    <Section title="While you were away" note={note} actions={actions}>
      <ul>
        {latest.slice(0, expanded ? undefined : FIRST_SESSIONS).map(({ sessionId, at, text }) => {
          const session = find(sessionId);
          return (
            session && (
              <Note key={sessionId} session={session} href={sessionPath(session, "timeline")} at={at}>
                <InlineText text={text} />
              </Note>
            )
          );
        })}
      </ul>
    </Section>
  );
}

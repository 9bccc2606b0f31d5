import { X } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { TimelineEntry } from "../../src/herd/wire";
import { useCell } from "../data/cell";
import { moment, plural, sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { Button, IconButton } from "../ui/button";
import { Section } from "../ui/layout";
import { absence } from "./absence";
import { Note, useSessionLookup } from "./note";

const FIRST_SESSIONS = 3;

/** Steps on the way to something else that the timeline also records. */
const ROUTINE = new Set(["launched", "trusted", "setup", "steer-delivered", "steer-sent"]);

/** The last thing that happened in each session while the operator was away. */
export function Away(): ReactNode {
  const away = useCell(absence);
  const [expanded, setExpanded] = useState(false);
  const timeline = useApi("GET /api/timeline", away && { query: { since: away.from } }).data ?? [];
  const news = timeline.filter(({ at, kind }) => away && at <= away.to && !ROUTINE.has(kind)).reverse();
  const bySession = [...Map.groupBy(news, (entry) => entry.sessionId)] as [string, [TimelineEntry]][];
  const find = useSessionLookup(bySession.map(([id]) => id));
  if (!away || news.length === 0) return null;

  const actions = (
    <>
      {bySession.length > FIRST_SESSIONS && (
        <Button variant="quiet" onClick={() => setExpanded(!expanded)}>
          {expanded ? "Show fewer" : `Show all ${bySession.length}`}
        </Button>
      )}
      <IconButton icon={X} label="Dismiss the summary" onClick={() => absence.set(null)} />
    </>
  );
  const note = `${plural(bySession.length, "session")} moved since ${moment(away.from)}`;
  return (
    <Section title="While you were away" note={note} actions={actions}>
      <ul>
        {bySession.slice(0, expanded ? undefined : FIRST_SESSIONS).map(([id, [last, ...earlier]]) => {
          const session = find(id);
          return (
            session && (
              <Note key={id} session={session} href={sessionPath(session, "timeline")} at={last.at}>
                {last.text}
                {earlier.length > 0 && <span className="faint"> · {earlier.length} earlier</span>}
              </Note>
            )
          );
        })}
      </ul>
    </Section>
  );
}

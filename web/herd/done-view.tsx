import { Search } from "lucide-react";
import { type ReactNode, useRef } from "react";
import type { Session } from "../../src/herd/wire";
import { useCommands } from "../app/commands";
import { baseName } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { SearchInput } from "../ui/field";
import { EmptyState, Notice, Page, Section, Spacer } from "../ui/layout";
import { Segmented } from "../ui/tabs";
import { useAttempt } from "../ui/toast";
import { Windowed } from "../ui/windowed";
import { restoreSession } from "./actions";
import styles from "./done-view.module.css";
import { matchesText, useFilter } from "./filter";
import { ColumnLabels, ROW_PX, SessionRow } from "./row";
import { moveCommands } from "./row-keys";

const SPANS = [
  { value: "", label: "Last 48 hours" },
  { value: "all", label: "All" },
];
const dayName = new Intl.DateTimeFormat(undefined, { weekday: "long", day: "numeric", month: "long", year: "numeric" });

export function DoneView(): ReactNode {
  const [{ q, show }, setFilter] = useFilter();
  const everything = show === "all" || q !== "";
  const { data, error, reload } = useApi(everything ? "GET /api/sessions/archived" : "GET /api/sessions/done", {});
  useServerEvent("session:archived", reload);
  useServerEvent("session:new", reload);
  const search = useRef<HTMLInputElement>(null);
  useCommands("Done", [
    { title: "Search the archive", icon: Search, keys: "/", run: () => search.current?.select() },
    ...moveCommands,
  ]);

  const sessions = data?.filter((session) => matchesText(session, q)) ?? [];
  const days = [...Map.groupBy(sessions, (session) => new Date(session.archivedAt ?? 0).setHours(0, 0, 0, 0))];
  const toolbar = (
    <>
      <Segmented
        label="Span"
        options={SPANS}
        value={everything ? "all" : ""}
        onChange={(span) => setFilter({ show: span, q: "" })}
      />
      <Spacer />
      <div className={styles.search}>
        <SearchInput
          ref={search}
          label="Search the archive"
          value={q}
          onChange={(event) => setFilter({ q: event.target.value })}
        />
      </div>
    </>
  );
  return (
    <Page title="Done" toolbar={toolbar}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      <div className={styles.days}>
        {days.map(([day, archived], index) => (
          <Section
            key={day}
            title={day === new Date().setHours(0, 0, 0, 0) ? "Today" : dayName.format(day)}
            note={archived.length}
            actions={index === 0 && <ColumnLabels age="Done" />}
          >
            <Windowed items={archived} rowPx={ROW_PX} offset={sessions.indexOf(archived[0] as Session)}>
              {(session) => <DoneRow key={session.id} session={session} />}
            </Windowed>
          </Section>
        ))}
      </div>
      {data && sessions.length === 0 && (
        <EmptyState
          title={
            q ? `No archived session has “${q}”` : `Nothing archived ${everything ? "yet" : "in the last 48 hours"}`
          }
        >
          {q
            ? "The search on the Herd page also looks through conversations."
            : "Archive a session when its work is done. Its changes and conversation are kept, and you can restore it here."}
        </EmptyState>
      )}
    </Page>
  );
}

function DoneRow({ session }: { session: Session }): ReactNode {
  const [busy, attempt] = useAttempt();
  const restore = !session.terminal && (
    <Button
      variant="quiet"
      disabled={busy}
      aria-label={`Restore ${session.desig}`}
      onClick={() => attempt(() => restoreSession(session))}
    >
      Restore
    </Button>
  );
  return (
    <SessionRow session={session} at={session.archivedAt ?? session.updatedAt} action={restore}>
      {baseName(session.repoPath)} <span className="mono desktop-only">· {session.branch}</span>
    </SessionRow>
  );
}

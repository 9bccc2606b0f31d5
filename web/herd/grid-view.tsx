import { Search } from "lucide-react";
import { lazy, memo, type ReactNode, Suspense, useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { useCommands } from "../app/commands";
import { baseName, sessionPath } from "../data/format";
import { useEntry, useHerd } from "../data/live";
import { openNewTask } from "../task/open";
import { Button } from "../ui/button";
import { EmptyState, Page } from "../ui/layout";
import { arrange } from "./arrange";
import { FilterBar, matches, useFilter } from "./filter";
import styles from "./grid-view.module.css";
import { moveCommands } from "./row-keys";
import { SessionState } from "./state";

const TerminalPreview = lazy(async () => ({ default: (await import("../session/terminal-preview")).TerminalPreview }));

export function GridView(): ReactNode {
  const all = useHerd();
  const [filter] = useFilter();
  const search = useRef<HTMLInputElement>(null);
  useCommands("Grid", [
    { title: "Search the grid", icon: Search, keys: "/", run: () => search.current?.select() },
    ...moveCommands,
  ]);
  const { waiting, repos } = arrange(all.filter((listing) => matches(listing, filter)));
  const sessions = [...waiting, ...repos.flatMap((repo) => repo.sessions)];
  return (
    <Page title="Grid" width="full" toolbar={<FilterBar sessions={all} searchRef={search} />}>
      {sessions.length === 0 ? (
        <EmptyState title="No terminals to show" action={<Button onClick={openNewTask}>Start a task</Button>}>
          {all.length > 0 ? "No session matches the filters." : "The terminal of every session is shown here, live."}
        </EmptyState>
      ) : (
        <ul className={styles.grid}>
          {sessions.map(({ id }) => (
            <Tile key={id} id={id} />
          ))}
        </ul>
      )}
    </Page>
  );
}

/** Only a tile in view has a terminal and a socket. */
const Tile = memo(function Tile({ id }: { id: string }) {
  const entry = useEntry(id);
  const tile = useRef<HTMLLIElement>(null);
  const [inView, setInView] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((changes) => setInView(changes.at(-1)?.isIntersecting ?? false));
    if (tile.current) observer.observe(tile.current);
    return () => observer.disconnect();
  }, []);
  if (!entry) return null;
  const { session, hold } = entry;
  return (
    <li ref={tile} className={styles.tile} data-row={id} data-waiting={hold !== null}>
      <div className={styles.heading}>
        <span className="mono faint">{session.desig}</span>
        <Link href={sessionPath(session, "terminal")} className="truncate" data-open>
          {session.name}
        </Link>
        <span className={`${styles.repo} truncate`}>{baseName(session.repoPath)}</span>
        <SessionState session={session} hold={hold} />
      </div>
      <div className={styles.screen} inert>
        <Suspense>{inView && <TerminalPreview session={session} />}</Suspense>
      </div>
    </li>
  );
});

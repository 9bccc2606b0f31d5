import { Search } from "lucide-react";
import { lazy, memo, type ReactNode, Suspense, startTransition, useCallback, useEffect, useRef, useState } from "react";
import { Link } from "wouter";
import { useCommands } from "../app/commands";
import { baseName, sessionPath } from "../data/format";
import { useEntry, useHerd, useIsLive } from "../data/live";
import { openNewTask } from "../task/open";
import { Button } from "../ui/button";
import { EmptyState, Page } from "../ui/layout";
import { arrange, needsYou } from "./arrange";
import { FilterBar, matches, useFilter } from "./filter";
import styles from "./grid-view.module.css";
import { moveCommands } from "./row-keys";
import { SessionState } from "./state";

const TerminalPreview = lazy(async () => ({ default: (await import("../session/terminal-preview")).TerminalPreview }));

/** More tiles are added in steps of about two screens, as the last one comes into view. */
const PAGE_TILES = 18;
/** Setting up a terminal is costly, so neighbours take turns. */
const STAGGER_MS = 25;

export function GridView(): ReactNode {
  const all = useHerd();
  const [filter] = useFilter();
  const [limit, setLimit] = useState(PAGE_TILES);
  const showMore = useCallback(() => startTransition(() => setLimit((shown) => shown + PAGE_TILES)), []);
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
          {sessions.slice(0, limit).map(({ id }, index) => (
            <Tile key={id} id={id} onSeen={index === limit - 1 ? showMore : undefined} />
          ))}
        </ul>
      )}
    </Page>
  );
}

let lastTurnAt = 0;

function nextTurnMs(): number {
  const now = performance.now();
  lastTurnAt = Math.max(now, lastTurnAt + STAGGER_MS);
  return lastTurnAt - now;
}

/** Only a tile in view has a terminal and a socket. */
const Tile = memo(function Tile({ id, onSeen }: { id: string; onSeen?(): void }) {
  const entry = useEntry(id);
  const tile = useRef<HTMLLIElement>(null);
  const [inView, setInView] = useState(false);
  const live = useIsLive(entry?.session);
  useEffect(() => {
    let turn: ReturnType<typeof setTimeout> | undefined;
    const observer = new IntersectionObserver((changes) => {
      clearTimeout(turn);
      if (changes.at(-1)?.isIntersecting) turn = setTimeout(() => setInView(true), nextTurnMs());
      else setInView(false);
    });
    if (tile.current) observer.observe(tile.current);
    return () => {
      clearTimeout(turn);
      observer.disconnect();
    };
  }, []);
  useEffect(() => {
    if (inView) onSeen?.();
  }, [inView, onSeen]);
  if (!entry) return null;
  const { session, hold } = entry;
  return (
    <li ref={tile} className={styles.tile} data-row={id} data-waiting={live && needsYou(entry)}>
      <div className={styles.heading}>
        <span className="mono faint">{session.desig}</span>
        <Link href={sessionPath(session, "terminal")} className="truncate" data-open>
          {session.name}
        </Link>
        <span className={`${styles.repo} truncate desktop-only`}>{baseName(session.repoPath)}</span>
        <SessionState session={session} hold={hold} />
      </div>
      <div className={styles.screen} inert>
        <Suspense>{inView && <TerminalPreview session={session} />}</Suspense>
      </div>
    </li>
  );
});

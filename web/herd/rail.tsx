import { memo, type ReactNode } from "react";
import { Link, useRoute } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useCommands } from "../app/commands";
import { useStored } from "../data/cell";
import { sessionPath } from "../data/format";
import { useEntry, useHerd } from "../data/live";
import { Windowed } from "../ui/windowed";
import { arrange } from "./arrange";
import styles from "./rail.module.css";
import { SessionState } from "./state";

const ROW_PX = 30;

/** The herd in brief, beside a session. */
export function Rail(): ReactNode {
  const [, params] = useRoute("/s/:desig/:tab?");
  const [shown, setShown] = useStored("rail", true);
  const { waiting, repos } = arrange(useHerd());
  const groups = [{ path: "", name: "Needs you", sessions: waiting, offset: 0 }, ...repos];
  const order = groups.flatMap((group) => group.sessions);
  const at = order.findIndex(({ desig }) => desig === params?.desig.toUpperCase());

  function step(by: number): void {
    const next = order.at((at + by) % order.length);
    if (next) navigate(sessionPath(next, params?.tab));
  }
  useCommands("Herd", [
    { title: "Next session", keys: "]", run: () => step(1) },
    { title: "Previous session", keys: "[", run: () => step(-1) },
    { title: shown ? "Hide the session list" : "Show the session list", keys: "\\", run: () => setShown(!shown) },
  ]);

  if (!shown) return null;
  return (
    <nav className={styles.rail} aria-label="Sessions" data-scroller>
      {groups.map(
        ({ path, name, sessions, offset }) =>
          sessions.length > 0 && (
            <div key={path}>
              <p className="truncate">{name}</p>
              <Windowed items={sessions} rowPx={ROW_PX} offset={offset}>
                {({ id }) => <RailRow key={id} id={id} current={id === order[at]?.id} />}
              </Windowed>
            </div>
          ),
      )}
    </nav>
  );
}

const RailRow = memo(function RailRow({ id, current }: { id: string; current: boolean }) {
  const entry = useEntry(id);
  if (!entry) return null;
  const { session, hold } = entry;
  return (
    <li>
      <Link href={sessionPath(session)} aria-current={current ? "page" : undefined}>
        <SessionState session={session} hold={hold} glyphOnly />
        <span className="truncate">{session.name}</span>
        <span className="mono faint">{session.desig.replace(/^\D+/, "")}</span>
      </Link>
    </li>
  );
});

// Who is there, what each has claimed, and where claims overlap.
import { type ReactNode, useState } from "react";
import type { Board, BoardAgent, BoardTask } from "../../src/hub/board-wire";
import { plural } from "../data/format";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Badge, Section } from "../ui/layout";
import styles from "./board.module.css";

const AGENTS_PER_PAGE = 50;

export function Paths({ paths }: { paths: string[] }): ReactNode {
  return (
    <span className={styles.paths}>
      {paths.map((path) => (
        <code key={path}>{path}</code>
      ))}
    </span>
  );
}

export function Live({ board, isCurrent }: { board: Board; isCurrent: boolean }): ReactNode {
  const [shown, setShown] = useState({ live: AGENTS_PER_PAGE, offline: 0 });
  const active = board.tasks.filter((task) => task.status === "active");
  const byId = new Map(active.map((task) => [task.id, task]));
  const claims = Map.groupBy(active, (task) => task.agentName);
  const overlaps = board.overlaps
    .map((ids) => ids.flatMap((id) => byId.get(id) ?? []))
    .filter((pair) => pair.length === 2);
  const contested = new Set(overlaps.flat());
  const isBusy = (agent: BoardAgent): number => Number(claims.has(agent.name));
  const live = board.agents
    .filter((agent) => agent.presence === "live")
    .sort((a, b) => isBusy(b) - isBusy(a) || a.name.localeCompare(b.name, "en", { numeric: true }));
  const groups = { live, offline: board.agents.filter((agent) => agent.presence === "offline") };

  const list = (group: keyof typeof groups): ReactNode => (
    <>
      <ul className={styles.list}>
        {groups[group].slice(0, shown[group]).map((agent) => (
          <Agent key={agent.name} {...{ agent, contested, isCurrent }} claims={claims.get(agent.name) ?? []} />
        ))}
      </ul>
      {groups[group].length > shown[group] && (
        <Button variant="quiet" onClick={() => setShown({ ...shown, [group]: shown[group] + AGENTS_PER_PAGE })}>
          Show {shown[group] > 0 ? "more" : plural(groups[group].length, `${group} agent`)}
        </Button>
      )}
    </>
  );
  return (
    <>
      {overlaps.length > 0 && (
        <Section title="Overlapping claims" note={overlaps.length}>
          <ul className={styles.list} data-tone="attention">
            {overlaps.map((pair) => (
              <li key={pair.map(({ id }) => id).join()}>
                {pair.map((task) => (
                  <div key={task.id} className={styles.line}>
                    <strong>{task.agentName}</strong>
                    <Paths paths={task.pathGlobs} />
                  </div>
                ))}
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title="Agents" note={isCurrent && `${live.length} live, ${plural(active.length, "claim")}`}>
        {live.length === 0 && <p className={styles.none}>No agent is live. Manage shows how to connect one.</p>}
        {list("live")}
        {list("offline")}
      </Section>
    </>
  );
}

interface AgentProps {
  agent: BoardAgent;
  claims: BoardTask[];
  contested: Set<BoardTask>;
  isCurrent: boolean;
}

function Agent({ agent, claims, contested, isCurrent }: AgentProps): ReactNode {
  const isLive = agent.presence === "live";
  const presence = isCurrent ? agent.presence : "unknown";
  return (
    <li>
      <div className={styles.line}>
        <span className={styles.presence} role="img" aria-label={presence} />
        <strong>{agent.name}</strong>
        <span className={styles.aside}>{[agent.human, agent.program, agent.model].filter(Boolean).join(" · ")}</span>
        <span className={`${styles.aside} ${styles.end} ${styles.place}`}>
          {agent.repo} · <span className="mono">{agent.branch}</span>
          {!isLive && (
            <>
              {" · "}
              <Age at={Date.parse(agent.lastHeartbeatAt)} ago />
            </>
          )}
        </span>
      </div>
      {claims.map((claim) => (
        <div key={claim.id} className={`${styles.line} ${styles.claim}`}>
          <span>{claim.intent}</span>
          <Paths paths={claim.pathGlobs} />
          {contested.has(claim) && <Badge tone="attention">overlaps</Badge>}
          <span className={`${styles.aside} ${styles.end}`}>
            <Age at={Date.parse(claim.createdAt)} />
          </span>
        </div>
      ))}
    </li>
  );
}

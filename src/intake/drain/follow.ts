// What makes the drain look again.
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import type { Session } from "../../herd/wire";
import type { Parts } from "../issues/parts";
import type { Drain } from "./driver";
import { autoDrainEnabled, autoLabel } from "./settings";

/** Notes that a person has started, or restored, a task for an issue. The drain then labels the issue. */
export function askClaim(
  drain: Drain,
  task: Pick<Session, "id" | "repoPath" | "auto" | "epicParent">,
  issue: number,
): Promise<void> {
  const { id, repoPath, auto, epicParent } = task;
  return drain.change(repoPath, (record) => {
    if (record.claims.some((claim) => claim.id === id && claim.stage !== "left")) return;
    const others = record.claims.filter((claim) => claim.id !== id);
    record.claims = [...others, { id, issue, stage: "asked", auto, epicParent, at: drain.ports.clock.now() }];
  });
}

export async function startDrain({ herd, pulls }: Parts, drain: Drain): Promise<Stop> {
  const { db, events } = herd.context;
  const stored = db.selectFrom("settings").select("repo").where("key", "=", autoDrainEnabled.key);
  for (const { repo } of await stored.where("value", "=", "true").execute()) drain.desk(repo);

  const pokeAll = (): void => drain.desks.forEach(({ repoPath }) => drain.poke(repoPath));
  const pokeOwner = (id: string): void => {
    for (const { repoPath, record } of drain.desks.values()) {
      const isRepair = Object.values(record.epics).some(({ landing }) => landing?.repair?.id === id);
      if (isRepair || record.claims.some((claim) => claim.id === id)) drain.poke(repoPath);
    }
  };
  const delivered = (repoPath: string): void => drain.refresh(repoPath);
  pulls.deliveries.add(delivered);
  const releases = [
    () => pulls.deliveries.delete(delivered),
    pulls.driver.onChange(pokeOwner),
    events.on("session:archived", ({ id }) => pokeOwner(id)),
    events.on("session:new", (session) => {
      // A session with a host is another machine's, and so is its claim.
      if (session.issueNumber !== null && !session.host)
        inBackground("Claiming an issue", askClaim(drain, session, session.issueNumber));
    }),
    events.on("held:changed", pokeAll),
    events.on("usage:limits", pokeAll),
    events.on("settings:changed", ({ repoPath, keys }) => {
      if (repoPath && (keys.includes(autoDrainEnabled.key) || keys.includes(autoLabel.key))) {
        const desk = drain.desk(repoPath);
        desk.queue = null;
        desk.troubles.clear();
      }
      pokeAll();
    }),
  ];
  drain.start();
  return () => {
    for (const release of releases) release();
    return drain.stop();
  };
}

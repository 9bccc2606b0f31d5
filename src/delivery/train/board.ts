// Keeps what clients have been told of each train, and the marks on sessions, in step with the facts.
import { inBackground } from "../../base/log";
import type { Automation } from "../../herd/automation";
import type { Herd } from "../../herd/herd";
import type { LiveSession } from "../../herd/sessions/live";
import { designation, type SessionRecord } from "../../herd/sessions/record";
import type { Hold } from "../../herd/wire";
import type { PullDriver } from "../pulls/driver";
import type { Conductor } from "./conductor";
import { autoMergeEnabled } from "./settings";
import { batchOf, holdOf, statusOf, waitingOf } from "./status";
import type { TrainStatus, Waiting } from "./wire";

/** A launched train that was forgotten lets go of its pull requests after this long. */
export const LAUNCH_LIFE_MS = 24 * 3600_000;

type Mark = Pick<Automation, "mergingSince" | "mergingTrainId" | "mergingPrNumber">;
const NO_MARK: Mark = { mergingSince: null, mergingTrainId: null, mergingPrNumber: null };

/** An epic's children are the drain's to merge. */
export function wantsTrain({ context }: Herd, record: SessionRecord): boolean {
  return (
    record.epicParent === null && (record.autoMergeEnabled ?? context.settings.get(autoMergeEnabled, record.repoPath))
  );
}

/** The launched train that has taken this pull request. */
export function launcherOf(herd: Herd, repoPath: string, number: number): SessionRecord | undefined {
  const takes = ({ record }: LiveSession): boolean =>
    record.mergeTrainPrs?.includes(number) === true &&
    record.repoPath === repoPath &&
    record.archivedAt === null &&
    herd.now() < record.createdAt + LAUNCH_LIFE_MS;
  return herd.live.values().find(takes)?.record;
}

export class Board {
  readonly holds = new Map<string, Hold | null>();
  private readonly told = new Map<string, TrainStatus>();
  private readonly due = new Set<string>();

  constructor(
    private readonly herd: Herd,
    private readonly driver: PullDriver,
    private readonly conductor: Conductor,
  ) {}

  /** Changes come in bursts, such as one for each pull request after a merge. */
  touch(repoPath: string): void {
    if (this.due.has(repoPath)) return;
    this.due.add(repoPath);
    setImmediate(() => this.due.delete(repoPath) && !this.herd.stopped && this.update(repoPath));
  }

  update(repoPath: string): TrainStatus {
    const { herd, driver } = this;
    const runs = this.conductor.runs().filter(({ place }) => place.repoPath === repoPath);
    const riders = new Map(runs.flatMap((run) => run.cars().map((car) => [car.id, { run, car }] as const)));
    const waiting: Waiting[] = [];
    for (const session of herd.live.values()) {
      const { id, record } = session;
      if (record.repoPath !== repoPath || !herd.findLive(id)) continue;
      const pr = driver.entries.get(id)?.record.pr;
      const rider = riders.get(id);
      const launcher = pr?.state === "open" ? launcherOf(herd, repoPath, pr.number) : undefined;
      const trainId = launcher?.id ?? (rider ? batchOf(rider.run.line, id) : null);
      const reason = launcher && `The merge train that ${designation(launcher)} runs has it.`;
      let hold: Hold | null = launcher ? { code: "merging", params: { pr: pr?.number, reason } } : null;
      if (rider) {
        const entry = waitingOf(rider.run, rider.car);
        waiting.push(entry);
        hold = holdOf(rider.run, rider.car, entry);
      } else if (pr?.state === "open" && !launcher && wantsTrain(herd, record)) {
        waiting.push(this.outsider(id, repoPath, pr.number));
      }
      const mergingSince = record.mergingSince ?? herd.now();
      this.mark(
        session,
        trainId && pr ? { mergingSince, mergingTrainId: trainId, mergingPrNumber: pr.number } : NO_MARK,
      );
      if (Bun.deepEquals(hold, this.holds.get(id) ?? null)) continue;
      this.holds.set(id, hold);
      herd.publish(session);
    }
    waiting.sort((a, b) => a.pr - b.pr);
    const status = statusOf(repoPath, herd.context.settings.get(autoMergeEnabled, repoPath), runs, waiting);
    const before = this.told.get(repoPath) ?? statusOf(repoPath, false, [], []);
    this.told.set(repoPath, status);
    if (!Bun.deepEquals(status, before)) herd.context.events.publish("automerge:status", status);
    return status;
  }

  private outsider(sessionId: string, repoPath: string, pr: number): Waiting {
    return this.driver.ports.policy(repoPath, sessionId).draftMode
      ? { sessionId, pr, code: "signoff", reason: "In draft mode, nothing is merged unattended." }
      : { sessionId, pr, code: "autopilot_off", reason: "The train takes only sessions that are on autopilot." };
  }

  private mark(session: LiveSession, mark: Mark): void {
    const { id } = session;
    const write = async (): Promise<void> => {
      if (session.record.mergingTrainId === mark.mergingTrainId) return;
      await this.herd.update(session, mark);
      this.herd.context.events.publish("session:merging", {
        id,
        since: mark.mergingSince,
        trainId: mark.mergingTrainId,
      });
    };
    inBackground("Marking a session's train", this.herd.serial.run(`train mark ${id}`, write));
  }
}

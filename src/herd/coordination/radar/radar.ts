// The conflict radar: after an edit or a move of the base, it tries the merges that lie ahead.
import { join } from "node:path";
import { inBackground, log } from "../../../base/log";
import { Serial } from "../../../base/serial";
import type { Herd } from "../../herd";
import type { LiveSession } from "../../sessions/live";
import { designation, type SessionRecord } from "../../sessions/record";
import { workspaceExists } from "../../worktree/create";
import { namesIn, removeTree } from "../../worktree/disk";
import { findBaseTip } from "../../worktree/refs";
import { watchBase } from "./base-watch";
import { Conflicts } from "./conflicts";
import { Judge } from "./judge";
import { Mirror } from "./mirror";

/** From a ref's lock file appearing until the ref is in place; also gathers the refs of one fetch. */
const REF_SETTLE_MS = 100;
const SCANS_AT_ONCE = 4;

/** The sessions that will land on one branch of one repository. */
interface Field {
  key: string;
  repoPath: string;
  baseBranch: string;
  judge: Judge;
  edited: Set<string>;
  /** The pass that is asked for and has not begun. */
  queued?: Promise<void>;
  release(): void;
}

const fieldKey = ({ repoPath, baseBranch }: SessionRecord): string => `${repoPath}\0${baseBranch}`;

export class Radar {
  readonly conflicts: Conflicts;
  private readonly dir: string;
  private readonly fields = new Map<string, Field>();
  private readonly mirrors = new Map<string, Mirror>();
  private readonly serial = new Serial();
  private stopped = false;

  /** `scanned` hears of each session whose changed paths are no longer the same. */
  constructor(
    private readonly herd: Herd,
    private readonly scanned: (session: LiveSession) => void,
  ) {
    this.conflicts = new Conflicts(herd);
    this.dir = join(herd.context.stateDir, "radar");
  }

  async start(): Promise<() => Promise<void>> {
    const { herd } = this;
    const { events } = herd.context;
    await this.conflicts.load();
    for (const name of namesIn(this.dir)) if (!herd.live.has(name)) await removeTree(join(this.dir, name));
    // The base may have moved while the server was down.
    for (const session of this.sessions()) if (this.mirror(session.id).scan) this.look(this.fieldOf(session));
    const releases = [
      events.on("session:edited", ({ id }) => {
        const session = herd.findLive(id);
        if (session) inBackground("The conflict radar", this.rescan(session));
      }),
      events.on("session:archived", ({ id }) => inBackground("The conflict radar", this.forget(id))),
    ];
    return async () => {
      this.stopped = true;
      for (const release of releases) release();
      for (const field of this.fields.values()) field.release();
      await this.serial.idle();
    };
  }

  mirror(id: string): Mirror {
    const mirror = this.mirrors.get(id) ?? new Mirror(join(this.dir, id));
    this.mirrors.set(id, mirror);
    return mirror;
  }

  /** Resolves once the worktree as it now stands has been judged. */
  async rescan(session: LiveSession): Promise<void> {
    if (this.stopped || !this.herd.findLive(session.id)) return;
    const field = this.fieldOf(session);
    field.edited.add(session.id);
    return this.queue(field);
  }

  private sessions(field?: Field): LiveSession[] {
    return [...this.herd.live.values()]
      .filter(({ record }) => !record.terminal && record.archivedAt === null)
      .filter((session) => !field || fieldKey(session.record) === field.key)
      .sort((one, other) => one.record.number - other.record.number);
  }

  private fieldOf(session: LiveSession): Field {
    const key = fieldKey(session.record);
    const known = this.fields.get(key);
    if (known) return known;
    const { repoPath, baseBranch } = session.record;
    let cancel = (): void => {};
    const unwatch = watchBase(repoPath, baseBranch, () => {
      cancel();
      cancel = this.herd.context.clock.after(REF_SETTLE_MS, () => this.look(field));
    });
    const release = (): void => {
      cancel();
      unwatch();
    };
    const field: Field = { key, repoPath, baseBranch, judge: new Judge(), edited: new Set(), release };
    this.fields.set(key, field);
    return field;
  }

  private look(field: Field): void {
    inBackground("The conflict radar", this.queue(field));
  }

  private queue(field: Field): Promise<void> {
    return (field.queued ??= this.serial.run(field.key, () => {
      field.queued = undefined;
      return this.stopped ? undefined : this.pass(field);
    }));
  }

  private async pass(field: Field): Promise<void> {
    const { repoPath, baseBranch } = field;
    const tip = await findBaseTip(repoPath, baseBranch, false);
    const sessions = this.sessions(field);
    // A base that was deleted leaves its sessions to conflict with each other.
    const base = tip.commit ?? sessions.at(-1)?.record.baseCommit;
    if (!base) return;
    const waiting = sessions.values();
    const scanner = async (): Promise<void> => {
      for (const session of waiting) await this.scan(field, session, base);
    };
    await Promise.all(Array.from({ length: SCANS_AT_ONCE }, scanner));
    const contenders = sessions.flatMap(({ id, record: { variantGroup } }) => {
      const { scan } = this.mirror(id);
      return scan ? [{ id, scan, variantGroup }] : [];
    });
    const borrowed = contenders.map(({ id }) => this.mirror(id).objects);
    const findings = await field.judge.judge({ repoPath, scratchDir: this.dir, borrowed, base }, contenders);
    await this.conflicts.replace(new Set(sessions.map(({ id }) => id)), findings);
  }

  private async scan(field: Field, session: LiveSession, base: string): Promise<void> {
    const mirror = this.mirror(session.id);
    const before = mirror.scan;
    try {
      const workspace = this.herd.workspace(session.record);
      if (field.edited.delete(session.id) && workspaceExists(workspace)) await mirror.refresh(workspace, base);
      await mirror.follow(field.baseBranch, base);
    } catch (error) {
      if (this.herd.findLive(session.id)) log.warn(`The radar could not read ${designation(session.record)}`, error);
    }
    if (mirror.scan?.commit !== before?.commit || mirror.scan?.fork !== before?.fork) this.scanned(session);
  }

  private async forget(id: string): Promise<void> {
    const key = fieldKey(await this.herd.record(id));
    await this.conflicts.replace(new Set(), []);
    await this.serial.run(key, async () => {
      await removeTree(join(this.dir, id));
      this.mirrors.delete(id);
      const field = this.fields.get(key);
      if (!field || this.sessions(field).length > 0) return;
      field.release();
      this.fields.delete(key);
    });
  }
}

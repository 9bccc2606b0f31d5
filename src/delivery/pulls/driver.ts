// The reconciler of pull requests: for each session in turn, observe, decide and act until the answer is to wait.
import { errorMessage, Fault } from "../../base/errors";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { rateLimitEnd } from "../../forge/faults";
import type { MergeOutcome, PrHeader } from "../../forge/types";
import { act, openPr } from "./act";
import { decide, wantsBaseNotice } from "./decide";
import { Entry } from "./entry";
import { type Change, type Claim, emptyRecord, type PullFacts, type Wait, wait } from "./facts";
import { type MergeOrder, mergeEntry } from "./merge";
import { connect, observe } from "./observe";
import type { Ports } from "./ports";
import type { OpenOptions } from "./wire";

/** Doubles with each failure in a row. */
const RETRY_MS = { first: 2000, most: 5 * 60_000 };
/** Fewer failures than this are a hiccup, and need nobody. */
const FAILURES_BEFORE_HOLD = 3;
/** Far more than a pass has to do. It ends one whose deed the forge accepts and never shows. */
const MAX_STEPS = 20;

export class PullDriver {
  readonly entries = new Map<string, Entry>();
  /** Add to it while features are created, and `poke` a session whose answer has changed. The first answer holds. */
  readonly claims: ((id: string) => Claim | null)[] = [];
  private readonly listeners = new Set<(id: string) => void>();
  private readonly serial = new Serial();
  private stopped = false;

  constructor(readonly ports: Ports) {}

  /** Takes up a session or, with `pr`, a pull request that has none. It may be called again. */
  add(id: string, repoPath: string, pr?: PrHeader): Promise<void> {
    return this.serial.run(id, async () => {
      if (this.entries.has(id) || this.stopped) return;
      const record = { ...emptyRecord(), ...(await this.ports.store.load(id)) };
      const claim = (): Claim | null => this.claims.map((ask) => ask(id)).find(Boolean) ?? null;
      const entry = new Entry(id, repoPath, !pr, record, this.ports, { changed: () => this.poke(id), claim });
      if (pr && !record.pr) await entry.attach(await connect(entry), pr);
      this.entries.set(id, entry);
      this.poke(id);
    });
  }

  remove(id: string): void {
    const entry = this.entries.get(id);
    if (!entry) return;
    this.entries.delete(id);
    release(entry);
    this.announce(id);
  }

  /** Null unless it is taken up. `blockers(facts)` says whether it may be merged. */
  facts(id: string): PullFacts | null {
    return this.entries.get(id)?.facts() ?? null;
  }

  /** The id of the active session that has this PR. */
  ownerOf(repoPath: string, number: number): string | undefined {
    const owns = (entry: Entry): boolean =>
      entry.hasSession && entry.repoPath === repoPath && entry.record.pr?.number === number;
    return this.entries.values().find(owns)?.id;
  }

  /** Called whenever `facts(id)` may differ. Returns what ends the subscription. */
  onChange(listener: (id: string) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  /** To be called after any fact of the session, its steers, its jobs or its settings has changed. */
  poke(id: string): void {
    const entry = this.entries.get(id);
    if (!entry || entry.passQueued || this.stopped) return;
    entry.passQueued = true;
    const pass = this.serial.run(id, () => this.pass(Object.assign(entry, { passQueued: false })));
    inBackground("Looking after a pull request", pass);
  }

  /** Runs `work` between two passes, and resolves after the pass that follows it. */
  exclusive<T>(id: string, work: (entry: Entry) => Promise<T>): Promise<T> {
    return this.serial.run(id, async () => {
      const entry = this.entries.get(id);
      if (!entry) throw new Fault(404, "session_not_found", `There is no active session ${id} with a worktree.`);
      try {
        entry.trouble = null;
        return await work(entry);
      } finally {
        await this.pass(entry);
      }
    });
  }

  open(id: string, options: OpenOptions = {}): Promise<void> {
    return this.exclusive(id, (entry) => openPr(entry, options));
  }

  /** By the time that it resolves with `merged`, a session whose agent rests has been archived. */
  merge(id: string, order: MergeOrder): Promise<MergeOutcome> {
    return this.exclusive(id, (entry) => mergeEntry(entry, order));
  }

  /** Reads the session's PR now, as after a write to it. */
  refresh(id: string): Promise<void> {
    return this.exclusive(id, async (entry) => entry.reread(await connect(entry)));
  }

  change(id: string, change: (facts: PullFacts) => Change): Promise<void> {
    return this.exclusive(id, (entry) => entry.apply(change(entry.facts())));
  }

  /** The operator has answered the agent, which ends a hand-back and renews the budgets. */
  answered(id: string): Promise<void> {
    return this.change(id, ({ record, session }) => ({
      session: {
        autopilotPaused: false,
        autopilotComplete: false,
        autopilotQuestion: null,
        autopilotStepCount: 0,
        ...(session?.autopilotPaused && { autoMergeRebaseCount: 0 }),
      },
      record: { work: null, memory: { ...record.memory, attempts: {}, stall: null } },
    }));
  }

  /** The scheduled job of one repository: finds PRs that were opened outside, and bases that have moved. */
  async sweep(repoPath: string): Promise<void> {
    const sessions = [...this.entries.values()].filter((entry) => entry.repoPath === repoPath && entry.hasSession);
    const lacking = sessions.filter(({ record, work }) => record.pr?.state !== "open" && work?.value.commits.length);
    if (lacking.length > 0) {
      const branches = (await (await this.ports.forge(repoPath)).listOpenPrs()).map((pr) => pr.headRefName);
      for (const entry of lacking.filter(({ work }) => branches.includes(work?.value.branch ?? ""))) {
        entry.lookedAt = null;
        this.poke(entry.id);
      }
    }
    const idle = sessions.filter((entry) => wantsBaseNotice(entry.facts(), this.ports.clock.now()));
    if (idle.length === 0) return;
    const stops = idle.map(({ stop }) => stop);
    const moves = await this.ports.git.baseMoves(idle.map(({ id }) => id));
    for (const [index, entry] of idle.entries()) {
      if (entry.stop !== stops[index]) continue;
      entry.baseMove = moves.get(entry.id) ?? null;
      this.poke(entry.id);
    }
  }

  /** Resolves once no pass is under way. */
  idle(): Promise<void> {
    return this.serial.idle();
  }

  async stop(): Promise<void> {
    this.stopped = true;
    await this.idle();
    this.entries.forEach(release);
  }

  private async pass(entry: Entry): Promise<void> {
    const { id } = entry;
    if (this.stopped || this.entries.get(id) !== entry) return;
    const waiting = await this.work(entry);
    if (!waiting || this.entries.get(id) !== entry) {
      release(entry);
      return this.remove(id);
    }
    entry.waiting = waiting;
    entry.cancelWake?.();
    const { clock } = this.ports;
    entry.cancelWake = waiting.until ? clock.after(waiting.until - clock.now(), () => this.poke(id)) : null;
    this.announce(id);
  }

  /** Null once the session is gone. */
  private async work(entry: Entry): Promise<Wait | null> {
    const { clock, sessions } = this.ports;
    const isGone = (): boolean => entry.hasSession && !sessions.read(entry.id);
    const isResting = (what: string): boolean => entry.trouble?.what === what && clock.now() < entry.trouble.until;
    let what = "read";
    try {
      for (let count = 0; count < MAX_STEPS; count++) {
        what = "read";
        if (isGone()) return null;
        if (isResting(what)) return troubled(entry);
        await observe(entry);
        if (entry.trouble?.what === what) entry.trouble = null;
        if (isGone()) return null;
        if (this.stopped) return wait("The server is stopping.");
        const facts = entry.facts();
        const step = decide(facts, clock.now());
        if (step.act === "wait") return step;
        what = step.act;
        if (isResting(what)) return troubled(entry);
        this.announce(entry.id);
        await act(entry, facts, step);
      }
      throw new Error(`"${what}" keeps coming back, though it was done.`);
    } catch (error) {
      if (isGone()) return null;
      const isRepeat = entry.trouble?.what === what && clock.now() < entry.trouble.until + RETRY_MS.most;
      const count = isRepeat ? (entry.trouble?.count ?? 0) + 1 : 1;
      const until = rateLimitEnd(error) ?? clock.now() + Math.min(RETRY_MS.first * 2 ** (count - 1), RETRY_MS.most);
      entry.trouble = { what, reason: errorMessage(error), count, until };
      return troubled(entry);
    }
  }

  private announce(id: string): void {
    for (const listener of this.listeners) listener(id);
  }
}

function troubled(entry: Entry): Wait {
  const { reason = "", until, count = 0 } = entry.trouble ?? {};
  const { record, policy } = entry.facts();
  // Nothing hangs on it, so the next turn is soon enough to try again.
  if (!record.pr && !policy.autopilot) return wait(reason);
  const needsPerson = count >= FAILURES_BEFORE_HOLD;
  const params = { pr: record.pr?.number, reason };
  return { ...wait(reason, until), hold: needsPerson ? { code: "pr-escalated", params } : undefined };
}

function release(entry: Entry): void {
  entry.unwatch();
  entry.cancelWake?.();
}

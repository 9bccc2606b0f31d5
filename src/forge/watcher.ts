// Follows many pull requests with one cheap probe for each account, and reads in full only what changed.
import { isDeepStrictEqual } from "node:util";
import type { Clock } from "../base/clock";
import { toFault } from "../base/errors";
import { inBackground, log } from "../base/log";
import { Serial } from "../base/serial";
import { rateLimitEnd } from "./faults";
import { isSameRepo } from "./remotes";
import type { Forge, PullRequest, Watched, Watcher } from "./types";

/** Leaves a probe and a read three seconds to show a change within thirty. */
const PROBE_INTERVAL_MS = 27_000;
/** A probe cannot see everything, such as new branch rules or an edit within a thread. */
const REREAD_AFTER_MS = 3600_000;
/** Our clock and the forge's differ, and asking too early counts against us. */
const RESET_MARGIN_MS = 2000;
/** After a push to either branch a forge needs a few seconds to work out whether a PR can merge, and tells nobody. */
const SETTLING_DELAYS_MS = [500, 1000, 2000, 4000, 8000];

interface Entry extends Watched {
  forge: Forge;
  number: number;
  /** What a probe said before `pr` was read, so that a change in between still shows. Null forces a read. */
  mark: string | null;
  /** Counts invalidations, to notice one that comes during a read. */
  version: number;
  readAt: number;
  /** Reads in a row that found its mergeability unknown, and what cancels the next. */
  settling: { reads: number; cancel(): void } | null;
  /** Whether `read` has asked for it, which keeps it when nobody listens. */
  isPolled: boolean;
  listeners: Set<(watched: Watched) => void>;
}

/** PRs that share a quota, and so a probe and a pause. */
interface Account {
  entries: Map<string, Entry>;
  pause: Watched["stale"];
  /** To be looked at before the next round. */
  urgent: Set<Entry>;
  cancelRound: (() => void) | null;
}

export class PrWatcher implements Watcher {
  private readonly accounts = new Map<string, Account>();
  private readonly serial = new Serial();
  private readonly clock: Clock;
  private readonly intervalMs: number;

  constructor({ clock, intervalMs = PROBE_INTERVAL_MS }: { clock: Clock; intervalMs?: number }) {
    this.clock = clock;
    this.intervalMs = intervalMs;
  }

  watch(forge: Forge, number: number, listener: (watched: Watched) => void): () => void {
    const account = this.accountOf(forge);
    const entry = this.entryOf(forge, number);
    const isCurrent = entry.listeners.size > 0;
    const own = (watched: Watched): void => listener(watched);
    entry.listeners.add(own);
    if (!isCurrent) this.soon(account, entry);
    if (entry.pr || entry.stale) {
      // What a poll read may be old, so its listener hears of it only after a probe.
      this.enqueue(forge.account, () => void (entry.listeners.has(own) && tell(own, entry)));
    }
    if (!account.cancelRound) this.scheduleRound(forge.account, account, this.intervalMs);
    return () => {
      if (!entry.listeners.delete(own) || entry.listeners.size > 0) return;
      entry.settling?.cancel();
      if (!entry.isPolled) account.entries.delete(keyOf(forge, number));
      if (watchedIn(account).length > 0) return;
      account.cancelRound?.();
      account.cancelRound = null;
    };
  }

  read(forge: Forge, numbers: number[]): Promise<PullRequest[]> {
    const entries = numbers.map((number) => Object.assign(this.entryOf(forge, number), { isPolled: true }));
    return this.serial.run(forge.account, async () => {
      // Many polls of one PR end with its first read, which a probe would only delay. For several PRs, the probe
      // spares the next call from reading them all again.
      const probe = entries.length > 1 || entries.some(({ pr }) => pr);
      await this.refresh(this.accountOf(forge), [...new Set(entries)], { probe });
      return entries.map(({ pr, stale }) => {
        if (stale || !pr) throw stale?.error;
        return pr;
      });
    });
  }

  invalidate(forge: Forge, number: number): void {
    const account = this.accountOf(forge);
    const entry = account.entries.get(keyOf(forge, number));
    if (!entry) return;
    entry.mark = null;
    entry.version++;
    if (entry.listeners.size > 0) this.soon(account, entry);
  }

  /** Probes the repository's watched PRs now, after a webhook that may be about any of them. */
  probeNow(forge: Forge): void {
    const account = this.accountOf(forge);
    for (const entry of watchedIn(account)) if (isSameRepo(entry.forge.repo, forge.repo)) this.soon(account, entry);
  }

  /** Resolves once no probe or read is under way. */
  idle(): Promise<void> {
    return this.serial.idle();
  }

  close(): void {
    for (const account of this.accounts.values()) {
      account.cancelRound?.();
      for (const entry of account.entries.values()) {
        entry.listeners.clear();
        entry.settling?.cancel();
      }
    }
    this.accounts.clear();
  }

  private accountOf(forge: Forge): Account {
    const account = this.accounts.get(forge.account) ?? {
      entries: new Map(),
      pause: null,
      urgent: new Set(),
      cancelRound: null,
    };
    this.accounts.set(forge.account, account);
    return account;
  }

  private entryOf(forge: Forge, number: number): Entry {
    const { entries } = this.accountOf(forge);
    const blank = { pr: null, stale: null, mark: null, version: 0, readAt: 0, settling: null, isPolled: false };
    const entry = entries.get(keyOf(forge, number)) ?? { ...blank, forge, number, listeners: new Set() };
    // The caller's latest forge is the one whose usage it reads.
    entry.forge = forge;
    entries.set(keyOf(forge, number), entry);
    return entry;
  }

  private enqueue(key: string, work: () => Promise<void> | void): void {
    inBackground("Watching pull requests", this.serial.run(key, work));
  }

  /** Those asked for together, or while the account is busy, share one probe. */
  private soon(account: Account, entry: Entry): void {
    account.urgent.add(entry);
    this.enqueue(entry.forge.account, () => {
      const entries = [...account.urgent].filter(({ listeners }) => listeners.size > 0);
      account.urgent.clear();
      return this.refresh(account, entries, { probe: true });
    });
  }

  private scheduleRound(key: string, account: Account, delayMs: number): void {
    const cancel = this.clock.after(delayMs, () =>
      this.enqueue(key, async () => {
        const startedAt = this.clock.now();
        await this.refresh(account, watchedIn(account), { probe: true });
        if (account.cancelRound !== cancel || watchedIn(account).length === 0) return;
        const resumeAt = account.pause ? account.pause.retryAt + RESET_MARGIN_MS : 0;
        this.scheduleRound(key, account, Math.max(startedAt + this.intervalMs, resumeAt) - this.clock.now());
      }),
    );
    account.cancelRound = cancel;
  }

  /** Never throws: what it could not bring up to date is marked stale. */
  private async refresh(account: Account, entries: Entry[], { probe }: { probe: boolean }): Promise<void> {
    const [first] = entries;
    if (!first) return;
    if (account.pause && this.clock.now() < account.pause.retryAt)
      return this.markStale(account, entries, account.pause.error);
    account.pause = null;
    let marks: (string | null)[] = [];
    try {
      if (probe) marks = await first.forge.probe(entries.map(({ forge, number }) => ({ repo: forge.repo, number })));
    } catch (error) {
      return this.markStale(account, entries, error);
    }
    await Promise.all(entries.map((entry, index) => this.update(account, entry, marks[index] ?? null)));
  }

  private async update(account: Account, entry: Entry, mark: string | null): Promise<void> {
    let { pr } = entry;
    if (mark === null || mark !== entry.mark || this.clock.now() - entry.readAt >= REREAD_AFTER_MS) {
      const { version } = entry;
      try {
        const read = await entry.forge.readPr(entry.number);
        if (!isDeepStrictEqual(read, pr)) pr = read;
      } catch (error) {
        entry.mark = null;
        return this.markStale(account, [entry], error);
      }
      entry.mark = version === entry.version ? mark : null;
      entry.readAt = this.clock.now();
      this.awaitSettling(entry, pr);
    }
    if (pr !== entry.pr || entry.stale) publish(entry, { pr, stale: null });
  }

  /** It reads again rather than probes: the mark may be from before the forge began, and equal the one after. */
  private awaitSettling(entry: Entry, pr: PullRequest | null): void {
    entry.settling?.cancel();
    const isUnknown = pr?.state === "OPEN" && (pr.mergeable === "UNKNOWN" || pr.mergeStateStatus === "UNKNOWN");
    const reads = entry.settling?.reads ?? 0;
    const delay = SETTLING_DELAYS_MS[reads];
    if (!isUnknown) entry.settling = null;
    else if (delay !== undefined && entry.listeners.size > 0) {
      const cancel = this.clock.after(delay, () => this.invalidate(entry.forge, entry.number));
      entry.settling = { reads: reads + 1, cancel };
    }
  }

  private markStale(account: Account, entries: Entry[], cause: unknown): void {
    const limitEnd = rateLimitEnd(cause);
    const stale = { error: toFault(cause), retryAt: limitEnd ?? this.clock.now() + this.intervalMs };
    if (limitEnd !== null) account.pause = stale;
    // During a pause nothing of the account's is watched.
    for (const entry of limitEnd === null ? entries : new Set([...entries, ...watchedIn(account)])) {
      if (entry.stale?.error.message === stale.error.message) entry.stale = stale;
      else publish(entry, { pr: entry.pr, stale });
    }
  }
}

function keyOf({ repo }: Forge, number: number): string {
  return `${repo.owner}/${repo.name}#${number}`.toLowerCase();
}

function watchedIn(account: Account): Entry[] {
  return [...account.entries.values()].filter(({ listeners }) => listeners.size > 0);
}

function publish(entry: Entry, watched: Watched): void {
  Object.assign(entry, watched);
  for (const listener of entry.listeners) tell(listener, watched);
}

function tell(listener: (watched: Watched) => void, { pr, stale }: Watched): void {
  try {
    listener({ pr, stale });
  } catch (error) {
    log.warn("A listener to a pull request failed", error);
  }
}

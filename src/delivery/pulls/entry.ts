// One session's pull request in memory: its record, and what has been read since the server started.
import type { Forge, PrHeader, PullRequest, Watched } from "../../forge/types";
import { defaultConfig } from "../../pr/config/defaults";
import type { Evidence } from "../../pr/engine/input";
import { stopJobKey } from "../autopilot/decide";
import {
  type Change,
  type Claim,
  emptyRecord,
  type PullFacts,
  type PullRecord,
  type Survey,
  type Wait,
  type Work,
} from "./facts";
import type { Ports } from "./ports";
import type { PrSummary } from "./wire";

export class Entry {
  forge: Forge | null = null;
  config = defaultConfig();
  watched: Watched = { pr: null, stale: null };
  survey: { key: string; value: Survey } | null = null;
  work: { key: string; value: Work } | null = null;
  /** The stop at which the forge was last asked for the branch's PR. */
  lookedAt: string | null = null;
  stop: string | null = null;
  rests = false;
  stoppedAt = 0;
  checksSeen = { key: "", at: 0 };
  readonly writers = new Map<string, boolean>();
  writersReadAt = 0;
  evidence = new Map<string, Evidence>();
  evidenceOf: PullRequest | null = null;
  steerState: PullFacts["steerState"] = null;
  baseMove: PullFacts["baseMove"] = null;
  waiting: Wait | null = null;
  /** What last failed, how often in a row, and when it is tried again. */
  trouble: { what: string; reason: string; count: number; until: number } | null = null;
  passQueued = false;
  cancelWake: (() => void) | null = null;
  private watching: { number: number; forge: Forge; stop: () => void } | null = null;

  constructor(
    readonly id: string,
    readonly repoPath: string,
    /** False for a PR that no session owns. */
    readonly hasSession: boolean,
    public record: PullRecord,
    readonly ports: Ports,
    private readonly hooks: { changed(): void; claim(): Claim | null },
  ) {}

  get pr(): PullRequest | null {
    const { pr } = this.watched;
    return pr?.number === this.record.pr?.number ? pr : null;
  }

  get surveyKey(): string {
    return [this.pr?.number, this.pr?.headRefOid, this.pr?.baseRefName, this.pr?.baseRefOid].join(" ");
  }

  workKey(stop: string | null): string {
    return [stop, this.pr?.number, this.pr?.headRefOid, this.pr?.state].join(" ");
  }

  facts(): PullFacts {
    const { id, record, ports, pr, trouble } = this;
    const session = this.hasSession ? ports.sessions.read(id) : null;
    const stop = session?.stop ?? null;
    const { stale } = this.watched;
    const unread = trouble?.what === "read" ? { reason: trouble.reason, until: trouble.until } : null;
    return {
      id,
      session,
      policy: ports.policy(this.repoPath, this.hasSession ? id : null),
      record,
      pr,
      stale: stale ? { reason: stale.error.message, until: stale.retryAt } : unread,
      capabilities: this.forge?.capabilities ?? null,
      config: this.config,
      survey: this.survey?.key === this.surveyKey ? this.survey.value : null,
      work: this.work?.key === this.workKey(stop) ? this.work.value : null,
      writers: this.writers,
      evidence: this.evidence,
      steerState: this.steerState,
      reviewJob: record.review && ports.critic.find(record.review.key),
      stopJob: stop === null ? null : ports.classifier.find(stopJobKey(id, stop)),
      baseMove: this.baseMove,
      stoppedAt: this.stoppedAt,
      checksChangedAt: this.checksSeen.at,
      claim: this.hooks.claim(),
    };
  }

  /** The session first: a crash in between then repeats the same change, where the other order would lose half. */
  async apply({ session, record }: Change): Promise<void> {
    if (session && this.hasSession) await this.ports.sessions.update(this.id, session);
    const next = { ...this.record, ...record };
    if (Bun.deepEquals(next, this.record)) return;
    await this.ports.store.save(this.id, next);
    this.record = next;
  }

  async tell(text: string): Promise<void> {
    if (this.hasSession) await this.ports.sessions.tell(this.id, text);
  }

  /** Makes this the session's PR. Nothing that was learnt of an earlier one carries over. */
  async attach(forge: Forge, header: PrHeader): Promise<void> {
    const { serial, sending, baseNotice, stopHandled, review } = this.record;
    if (review) await this.ports.critic.cancel(review.key);
    if (this.hasSession) await this.ports.sessions.opened(this.id);
    await this.apply({
      session: { autopilotStepCount: 0, autoMergeRebaseCount: 0, readyToMerge: false },
      record: { ...emptyRecord(), serial, sending, baseNotice, stopHandled, pr: summaryOf(forge, header) },
    });
    await this.tell(`Its pull request is #${header.number}. ${header.url}`.trim());
  }

  /** Follows the record's PR until it is merged. A closed one may be reopened. */
  watch(forge: Forge): void {
    const number = this.pr?.state === "MERGED" ? undefined : this.record.pr?.number;
    if (this.watching?.number === number && this.watching?.forge === forge) return;
    this.unwatch();
    if (number === undefined) return;
    const stop = this.ports.watcher.watch(forge, number, (watched) => {
      this.watched = { ...watched, pr: watched.pr ?? this.watched.pr };
      this.hooks.changed();
    });
    this.watching = { number, forge, stop };
  }

  unwatch(): void {
    this.watching?.stop();
    this.watching = null;
  }

  /** Reads the PR now, after a write of ours or a turn of the agent. */
  async reread(forge: Forge): Promise<void> {
    const number = this.record.pr?.number;
    if (number === undefined) return;
    const before = this.watched;
    const pr = await forge.readPr(number);
    // The watcher tells only what differs from its own last read, so it must catch up with this one.
    if (!Bun.deepEquals(pr, before.pr) || this.watched !== before) {
      this.ports.watcher.invalidate(forge, number);
      this.unwatch();
    }
    this.watched = { pr, stale: null };
  }
}

export function summaryOf({ kind }: Forge, pr: PrHeader): PrSummary {
  const state = ({ OPEN: "open", MERGED: "merged", CLOSED: "closed" } as const)[pr.state];
  const { number, url, title, baseRefName } = pr;
  return { kind, state, number, url, title, headSha: pr.headRefOid, baseRefName };
}

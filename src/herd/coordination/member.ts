// One session of the herd as an agent on a hub. The server speaks for it, for as long as its agent runs.
import { relative, resolve } from "node:path";
import { every } from "../../base/clock";
import { isWithin } from "../../base/files";
import { inBackground, log } from "../../base/log";
import { commitsIn, composeReport } from "../../hub/client/change-report";
import { Connection } from "../../hub/client/connection";
import { claimsOn, renderWarning } from "../../hub/client/edit-warning";
import { keyOf } from "../../hub/client/inbox";
import { renderMessages } from "../../hub/client/render-messages";
import { dashed } from "../../hub/names";
import type { ChangeReport, RequestOf } from "../../hub/wire";
import type { Herd } from "../herd";
import type { LiveSession } from "../sessions/live";
import { designation, type SessionRecord } from "../sessions/record";
import { SessionMail } from "./mail";
import type { Radar } from "./radar/radar";
import type { Venue } from "./venues";
import { carriedBy, Waker } from "./wake";

/** By then, the reply that carries a message has left this process. */
const HANDOVER_MS = 50;
/** The longest that a hub grants: with no proxy between, a poll need not end sooner. */
const EMBEDDED_WAIT_SECONDS = 60;
/** A new session hears this many of the recent broadcasts. */
const BACKLOG = 3;

export function introduce(record: SessionRecord, { workspace, identity, isTeam }: Venue): RequestOf<"join"> {
  const { repo, lineage, human } = identity;
  const owner = isTeam ? dashed(human, /\s+/g).slice(0, 32) : "";
  return {
    workspace,
    repo,
    lineage,
    human,
    branch: (record.branch ?? "HEAD").slice(0, 256),
    program: record.agentProvider,
    model: record.model || undefined,
    preferredName: [owner, designation(record)].filter(Boolean).join("-"),
    resumeKey: `herd ${record.id}`,
    backlog: BACKLOG,
  };
}

export class Member extends Connection {
  readonly mailbox: SessionMail;
  readonly waker: Waker;
  readonly root: string;
  readonly history: string;
  private readonly warned = new Set<string>();
  private readonly stopBeating: () => void;
  /** Sent again with each beat, since a hub forgets a report that is not repeated. */
  private lastReport: ChangeReport | undefined;
  private isReportDue = false;
  private wasActive = false;
  private beating: Promise<void> = Promise.resolve();

  constructor(
    private readonly herd: Herd,
    private readonly session: LiveSession,
    private readonly radar: Radar,
    private readonly venue: Venue,
    beatMs: number,
  ) {
    super(venue.hub, (message) => log.warn(`${designation(session.record)}: ${message}`));
    this.root = session.record.worktreePath;
    this.history = radar.mirror(session.id).dir;
    this.mailbox = new SessionMail({
      arrived: () => inBackground("Waking a session", this.waker.consider()),
      handed: () => this.acknowledge(),
      isInOutbox: (key) => session.pending.some((steer) => carriedBy(steer).includes(key)),
    });
    this.waker = new Waker(herd, session, this.mailbox);
    this.stopBeating = every(herd.context.clock, beatMs, () => this.beat());
    void this.listen(venue.isTeam ? undefined : EMBEDDED_WAIT_SECONDS);
  }

  get name(): string | undefined {
    return this.joined?.agentName;
  }

  /** The session's changed paths are no longer those that the hub has. */
  reportChanges(): void {
    this.isReportDue = true;
    this.beat();
  }

  noteActivity(): void {
    this.wasActive = true;
    this.renewSoon();
  }

  /** Waiting messages, for a reply that is about to be sent. */
  takeMail(): string {
    const batch = this.mailbox.take();
    if (batch.items.length === 0) return "";
    this.herd.context.clock.after(HANDOVER_MS, () => this.mailbox.settle(batch.items.map(keyOf), true));
    return renderMessages(batch, this.herd.now());
  }

  /** Others' claims on files that the agent is about to write, each told once. */
  warnOf(files: string[]): string {
    const found = files
      .map((file) => resolve(this.root, file))
      .filter((file) => isWithin(this.root, file))
      .flatMap((file) => claimsOn(this.mailbox.claims, relative(this.root, file)))
      .filter(({ mark }) => !this.warned.has(mark));
    for (const { mark } of found) this.warned.add(mark);
    return found.length > 0 ? renderWarning(found) : "";
  }

  /** Without `leaves`, the agent stays live on the hub for a while, as across a restart of the server. */
  async stop(leaves: boolean): Promise<void> {
    this.stopped.abort();
    this.stopBeating();
    const joined = await this.joining?.catch(() => undefined);
    this.acknowledge();
    await Promise.all([this.acknowledging, this.beating]);
    if (joined && leaves) await this.hub.leave({ sessionId: joined.sessionId });
  }

  protected async introduction(): Promise<RequestOf<"join">> {
    return introduce(this.session.record, this.venue);
  }

  protected async changes(maxBytes: number): Promise<ChangeReport | undefined> {
    const mirror = this.radar.mirror(this.session.id);
    // Without a scan there is no history either, in which to look for what has landed.
    if (!mirror.scan) await this.radar.rescan(this.session).catch(() => undefined);
    if (!mirror.scan) return undefined;
    const { head, base, fork, uncommitted: dirty } = mirror.scan;
    const { branch, baseBranch } = this.session.record;
    const commits = head === fork ? [] : await commitsIn(mirror.dir, `${base}..${head}`);
    this.lastReport = composeReport({ branch: branch ?? "HEAD", base: baseBranch, head, dirty, commits }, maxBytes);
    return this.lastReport;
  }

  /** A beat that fails is made up for by the next. The poll has already said that the hub is away. */
  private beat(): void {
    if (this.isRefused) return;
    const send = (): Promise<void> =>
      this.call(async (joined) => {
        const { isReportDue, wasActive } = this;
        this.isReportDue = this.wasActive = false;
        await this.showPresence(joined, isReportDue ? await this.report(joined) : this.lastReport, wasActive);
        this.acknowledge();
      });
    this.beating = this.beating.then(send).catch(() => undefined);
  }
}

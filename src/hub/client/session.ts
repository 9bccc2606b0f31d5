// One agent's standing connection to a hub: joining, presence, pushed mail and its acknowledgement.
import { errorCode, errorMessage, toFault } from "../../base/errors";
import type { ChangeReport, Landscape, ReplyOf } from "../wire";
import { agentsAbove, identify } from "./ancestry";
import { collectReport, lastEditedAt } from "./change-report";
import type { ClientConfig } from "./config";
import { detectIdentity } from "./identity";
import type { KnownClaim } from "./inbox";
import { inboxDir } from "./local-files";
import { Mailbox } from "./mailbox";
import type { RemoteHub } from "./remote";
import { type Seat, takeSeat } from "./seat";

/** A third of the shortest life that a claim has by default, which is less than a beat. */
const RENEW_EVERY_MS = 10_000;
/** Each new claim wakes every agent's poll, so the more there are, the longer an agent then listens for mail alone. */
const REST_PER_CLAIM_MS = 2;
const MAX_REST_MS = 10_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
/** A new agent hears this many of the recent broadcasts, not two days of them. */
const BACKLOG = 10;
/** A hub without push refuses a request over 64 KiB. */
const SMALL_REQUEST_BYTES = 62 * 1024;
const LARGE_REQUEST_BYTES = 2 * 1024 * 1024;

export type Joined = ReplyOf<"join">;

export interface Place {
  config: ClientConfig;
  hub: RemoteHub;
  cwd: string;
  root: string;
  workspace: string;
  warn(message: string): void;
}

export class Session {
  readonly mailbox: Mailbox;
  readonly seat: Seat;
  private joining?: Promise<Joined>;
  private joined?: Joined;
  private readonly stopped = new AbortController();
  private readonly timer: ReturnType<typeof setInterval>;
  private acknowledging: Promise<void> = Promise.resolve();
  private lastActiveAt: number;
  private renewedAt = 0;
  /** The join was refused, so only a tool call tries it again. */
  private isRefused = false;

  constructor(readonly place: Place) {
    const { config, cwd, root, workspace, warn } = place;
    const server = identify(process.pid);
    const agents = agentsAbove(process.ppid, 2);
    this.seat = takeSeat(
      [config.url, workspace, cwd, config.env.PROGRAM ?? "", config.env.HUMAN ?? ""],
      agents[0] ?? server,
    );
    const labels = agents.map((agent, distance) => ({ box: this.seat.box, agent, distance, server, cwd, root }));
    this.mailbox = new Mailbox(inboxDir(), labels, this.seat.box, {
      handed: () => this.acknowledge(),
      active: () => this.renewSoon(),
      warn,
    });
    this.mailbox.showClaims([]);
    this.mailbox.repair();
    this.lastActiveAt = Date.now();
    this.timer = setInterval(() => this.beat().catch(() => undefined), config.heartbeatMs);
    void this.listen();
  }

  /** Calls that come together share one attempt. */
  join(): Promise<Joined> {
    this.joining ??= this.joinNow().catch((error: unknown) => {
      this.joining = undefined;
      const { status } = toFault(error);
      this.isRefused = status < 500 && status !== 429;
      throw error;
    });
    return this.joining;
  }

  /** Makes a call in the session. It joins anew if the hub has forgotten it, and repeats a call that is safe to repeat. */
  async call<T>(send: (joined: Joined) => Promise<T>): Promise<T> {
    const joining = this.join();
    const joined = await joining;
    try {
      return await send(joined);
    } catch (error) {
      const isForgotten = toFault(error).status === 404;
      if (this.stopped.signal.aborted || !(isForgotten || (joined.push && errorCode(error) === "unreachable")))
        throw error;
      if (isForgotten && this.joining === joining) this.joining = undefined;
      return send(await this.join());
    }
  }

  /** A report that fits beside `rest` in a request to this hub. */
  report({ push }: Joined, rest: object = {}): Promise<ChangeReport | undefined> {
    const room = (push ? LARGE_REQUEST_BYTES : SMALL_REQUEST_BYTES) - Buffer.byteLength(JSON.stringify(rest));
    return collectReport(this.place.root, this.place.config.env, room);
  }

  /** Takes in the mail of a reply, and from a hub without push the claims too. */
  learn({ push }: Joined, landscape: Landscape): void {
    this.mailbox.receive(landscape.announcements);
    if (!push) this.mailbox.showClaims(landscape.activeClaims);
  }

  async stop(): Promise<void> {
    this.stopped.abort();
    clearInterval(this.timer);
    const joined = await this.joining?.catch(() => undefined);
    this.mailbox.repair();
    this.acknowledge();
    await this.acknowledging;
    this.mailbox.close();
    this.seat.touch();
    if (joined) await this.place.hub.leave({ sessionId: joined.sessionId }).catch(() => undefined);
  }

  private async joinNow(): Promise<Joined> {
    const { hub, root, config, workspace } = this.place;
    const { resumeKey, isSameAgent } = this.seat;
    const identity = await detectIdentity(root, config.env);
    const joined = await hub.join({
      ...identity,
      workspace,
      resumeKey,
      backlog: BACKLOG,
      releaseClaims: !isSameAgent && !this.joined,
    });
    if (this.joined && this.joined.sessionId !== joined.sessionId) this.mailbox.forgetSession();
    this.isRefused = false;
    return (this.joined = joined);
  }

  /** One request at a time carries all that is due. One that fails is made again at the next beat or poll. */
  private acknowledge(): void {
    this.acknowledging = this.acknowledging.then(async () => {
      const handed = this.mailbox.handed();
      if (handed.length === 0 || !this.joined) return;
      const request = { sessionId: this.joined.sessionId, ackAnnouncementIds: handed.map(({ id }) => id) };
      await this.place.hub.heartbeat(request).then(
        () => this.mailbox.acknowledged(handed),
        () => undefined,
      );
    });
  }

  private async beat(): Promise<void> {
    if (this.isRefused) return;
    this.seat.touch();
    this.mailbox.repair();

    await this.call(async (joined) => {
      const { hub } = this.place;
      const { sessionId, push } = joined;
      const changeReport = await this.report(joined);
      if (this.stopped.signal.aborted) return;
      // Edits count too, for an agent whose client runs no hook before its tools.
      const activeAt = Math.max(this.mailbox.activeAt(), lastEditedAt(this.place.root, changeReport));
      const active = activeAt > this.lastActiveAt;
      // A hub without push renews claims only on a tool's call.
      if (active && !push) this.learn(joined, (await hub.sync({ sessionId, changeReport })).landscape);
      else
        this.mailbox.receive(
          (await hub.heartbeat({ sessionId, changeReport, active, deliverAnnouncements: !push })).announcements,
        );
      if (active) this.lastActiveAt = activeAt;
    });
    this.acknowledge();
  }

  private renewSoon(): void {
    if (!this.joined?.push || Date.now() - this.renewedAt < RENEW_EVERY_MS) return;
    this.renewedAt = Date.now();
    this.place.hub.heartbeat({ sessionId: this.joined.sessionId, active: true }).catch(() => undefined);
  }

  /** Joins, and then keeps a poll open, through outages of any length. */
  private async listen(): Promise<void> {
    const { hub, warn } = this.place;
    const { signal } = this.stopped;
    const claims = new Map<string, KnownClaim>();
    let claimsTag = "";
    let restMs = 0;
    let retryMs = FIRST_RETRY_MS;
    let lastProblem = "";
    while (!signal.aborted) {
      try {
        if (!this.isRefused && (await this.join()).push) {
          const wanted = restMs > 0 ? { waitSeconds: restMs / 1000 } : { claimsTag };
          restMs = 0;
          const reply = await this.call(({ sessionId }) =>
            hub.poll({ sessionId, ...wanted, have: this.mailbox.have() }, signal),
          );
          if (signal.aborted) return;
          this.mailbox.receive(reply.announcements);
          if (reply.claims) {
            claimsTag = reply.claims.tag;
            for (const id of reply.claims.removed ?? [...claims.keys()]) claims.delete(id);
            for (const claim of reply.claims.added) claims.set(claim.workItemId, { ...claim, expiresAt: null });
            restMs = Math.min(claims.size * REST_PER_CLAIM_MS, MAX_REST_MS);
            this.mailbox.showClaims([...claims.values()].filter((claim) => claim.agentName !== reply.agentName));
          }
          this.acknowledge();
          [retryMs, lastProblem] = [FIRST_RETRY_MS, ""];
          continue;
        }
      } catch (error) {
        if (signal.aborted) return;
        if (errorMessage(error) !== lastProblem) warn(`${errorMessage(error)}; proceeding uncoordinated for now.`);
        lastProblem = errorMessage(error);
        // Claims that can no longer be kept true are not warned of.
        if (claimsTag) this.mailbox.showClaims([]);
        claimsTag = "";
      }
      // The jitter keeps a team's agents from all returning to a restarted hub at once.
      await Bun.sleep(retryMs * (0.5 + Math.random() / 2));
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  }
}

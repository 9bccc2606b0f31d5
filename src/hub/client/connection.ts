// One agent's standing connection to a hub: joining, presence, pushed mail and its acknowledgement.
import { errorCode, errorMessage, toFault } from "../../base/errors";
import type { AgentOperations, Announcement, ChangeReport, Landscape, ReplyOf, RequestOf } from "../wire";
import type { KnownClaim } from "./inbox";

/** A third of the shortest life that a claim has by default, which is less than a beat. */
const RENEW_EVERY_MS = 10_000;
/** Each new claim wakes every agent's poll, so the more there are, the longer an agent then listens for mail alone. */
const REST_PER_CLAIM_MS = 2;
const MAX_REST_MS = 10_000;
const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;
/** A hub without push refuses a request over 64 KiB. */
const SMALL_REQUEST_BYTES = 62 * 1024;
const LARGE_REQUEST_BYTES = 2 * 1024 * 1024;

export type Joined = ReplyOf<"join">;

/** Holds messages from their arrival until the hub knows that the agent has them. */
export interface MailStore {
  receive(messages: Announcement[]): void;
  /** The ids that the hub need not send again. */
  have(): number[];
  /** The messages that are due to be acknowledged. */
  handed(): Announcement[];
  acknowledged(messages: Announcement[]): void;
  /** For a new session, in which the old ids may mean other messages. */
  forgetSession(): void;
  showClaims(claims: KnownClaim[]): void;
}

export abstract class Connection {
  abstract readonly mailbox: MailStore;
  /** The checkout that the agent works in. */
  abstract readonly root: string;
  /** Where git can be asked about the agent's commits and its base. */
  abstract readonly history: string;
  protected joining?: Promise<Joined>;
  protected joined?: Joined;
  protected readonly stopped = new AbortController();
  protected acknowledging: Promise<void> = Promise.resolve();
  /** The join was refused, so only a tool call tries it again. */
  protected isRefused = false;
  private renewedAt = 0;

  constructor(
    readonly hub: AgentOperations,
    private readonly warn: (message: string) => void,
  ) {}

  protected abstract introduction(): Promise<RequestOf<"join">>;
  protected abstract changes(maxBytes: number): Promise<ChangeReport | undefined>;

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
    return this.changes((push ? LARGE_REQUEST_BYTES : SMALL_REQUEST_BYTES) - Buffer.byteLength(JSON.stringify(rest)));
  }

  /** Takes in the mail of a reply, and from a hub without push the claims too. */
  learn({ push }: Joined, landscape: Landscape): void {
    this.mailbox.receive(landscape.announcements);
    if (!push) this.mailbox.showClaims(landscape.activeClaims);
  }

  /** The agent has done something, which starts the lives of its claims anew. */
  renewSoon(): void {
    if (!this.joined?.push || Date.now() - this.renewedAt < RENEW_EVERY_MS) return;
    this.renewedAt = Date.now();
    this.hub.heartbeat({ sessionId: this.joined.sessionId, active: true }).catch(() => undefined);
  }

  /** One request at a time carries all that is due. One that fails is made again at the next beat or poll. */
  protected acknowledge(): void {
    this.acknowledging = this.acknowledging.then(async () => {
      const handed = this.mailbox.handed();
      if (handed.length === 0 || !this.joined) return;
      const request = { sessionId: this.joined.sessionId, ackAnnouncementIds: handed.map(({ id }) => id) };
      await this.hub.heartbeat(request).then(
        () => this.mailbox.acknowledged(handed),
        () => undefined,
      );
    });
  }

  protected async showPresence(joined: Joined, changeReport: ChangeReport | undefined, active: boolean): Promise<void> {
    const { sessionId, push } = joined;
    if (this.stopped.signal.aborted) return;
    // A hub without push renews claims only on a tool's call.
    if (active && !push) return this.learn(joined, (await this.hub.sync({ sessionId, changeReport })).landscape);
    const reply = await this.hub.heartbeat({ sessionId, changeReport, active, deliverAnnouncements: !push });
    this.mailbox.receive(reply.announcements);
  }

  /** Joins, and then keeps a poll open, through outages of any length. */
  protected async listen(waitSeconds?: number): Promise<void> {
    const { signal } = this.stopped;
    const claims = new Map<string, KnownClaim>();
    let claimsTag = "";
    let restMs = 0;
    let retryMs = FIRST_RETRY_MS;
    let lastProblem = "";
    while (!signal.aborted) {
      try {
        if (!this.isRefused && (await this.join()).push) {
          const wanted = restMs > 0 ? { waitSeconds: restMs / 1000 } : { claimsTag, waitSeconds };
          restMs = 0;
          const reply = await this.call(({ sessionId }) =>
            this.hub.poll({ sessionId, ...wanted, have: this.mailbox.have() }, signal),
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
        if (errorMessage(error) !== lastProblem) this.warn(`${errorMessage(error)}; proceeding uncoordinated for now.`);
        lastProblem = errorMessage(error);
        // Claims that can no longer be kept true are not warned of.
        if (claimsTag) this.mailbox.showClaims([]);
        claimsTag = "";
      }
      // The jitter keeps a team's agents from all returning to a restarted hub at once.
      await new Promise((resolve) => setTimeout(resolve, retryMs * (0.5 + Math.random() / 2)).unref());
      retryMs = Math.min(retryMs * 2, LAST_RETRY_MS);
    }
  }

  private async joinNow(): Promise<Joined> {
    const joined = await this.hub.join(await this.introduction());
    if (this.joined && this.joined.sessionId !== joined.sessionId) this.mailbox.forgetSession();
    this.isRefused = false;
    return (this.joined = joined);
  }
}

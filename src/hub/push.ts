// The long poll, which carries messages and the repository's claims to an agent as soon as they are committed.
import { Fault } from "../base/errors";
import { findAgent, type Reach } from "./agents";
import { type HeldClaim, toClaim, visibleClaims } from "./claims";
import type { Core, Scope } from "./core";
import { pendingMail } from "./messages";
import type { Signal } from "./signals";
import type { ReplyOf, RequestOf } from "./wire";

/** Under the 30 s after which proxies commonly drop a silent request. */
const DEFAULT_WAIT_SECONDS = 25;
/** A claim that runs out sends no signal, so a list is trusted only this long. */
const VIEW_LIFE_MS = 1000;
const VIEWS_REMEMBERED = 64;

interface View {
  tag: string;
  claims: HeldClaim[];
}

const scopeKey = (workspaceId: string, repo: string): string => `${workspaceId} ${repo}`;

export class Push {
  /** One read of a repository's claims serves all who wait on it. */
  private readonly current = new Map<string, { readAt: number; view: Promise<View> }>();
  /** The ids in recent views, so that a client is sent only the difference. */
  private readonly earlier = new Map<string, Set<string>>();
  private readonly stopped = new AbortController();
  private readonly unsubscribe: () => void;

  constructor(private readonly core: Core) {
    this.unsubscribe = core.signals.subscribe((signal) => {
      if (signal.kind === "anything") this.current.clear();
      else if (signal.kind === "claims") this.current.delete(scopeKey(signal.workspaceId, signal.repo));
    });
  }

  /** Answers all who wait. */
  close(): void {
    this.stopped.abort();
    this.unsubscribe();
  }

  async poll(reach: Reach, request: RequestOf<"poll">, abort?: AbortSignal): Promise<ReplyOf<"poll">> {
    const { core } = this;
    if (this.stopped.signal.aborted) throw new Fault(503, "stopping", "The hub is stopping.");
    const agent = await findAgent(core, reach, request.sessionId);
    const have = new Set(request.have);
    const due = { mail: true, claims: true, over: request.waitSeconds === 0 };
    let wake = (): void => undefined;
    const hear = (signal: Signal): void => {
      if (signal.kind === "anything") due.mail = due.claims = true;
      else if (signal.workspaceId !== agent.workspace_id || signal.repo !== agent.repo) return;
      else if (signal.kind === "claims") due.claims = true;
      else if (signal.kind === "mail" && (signal.agentId ?? agent.id) === agent.id) due.mail = true;
      else return;
      wake();
    };
    const end = (): void => {
      due.over = true;
      wake();
    };
    const ended = AbortSignal.any(abort ? [abort, this.stopped.signal] : [this.stopped.signal]);
    ended.addEventListener("abort", end);
    const unsubscribe = core.signals.subscribe(hear);
    const cancel = core.clock.after((request.waitSeconds ?? DEFAULT_WAIT_SECONDS) * 1000, end);
    try {
      for (;;) {
        const { mail, claims: claimsDue } = due;
        due.mail = due.claims = false;
        const announcements = mail ? (await pendingMail(core, agent)).filter(({ id }) => !have.has(id)) : [];
        const claims = claimsDue ? await this.claimsSince(agent, request.claimsTag) : undefined;
        if (announcements.length > 0 || claims || due.over || ended.aborted) {
          return { agentName: agent.name, announcements, claims };
        }
        if (!due.mail && !due.claims) await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      cancel();
      unsubscribe();
      ended.removeEventListener("abort", end);
    }
  }

  private async claimsSince(scope: Scope, knownTag: string | undefined): Promise<ReplyOf<"poll">["claims"]> {
    if (knownTag === undefined) return undefined;
    const key = scopeKey(scope.workspace_id, scope.repo);
    const { tag, claims } = await this.view(scope, key);
    if (tag === knownTag) return undefined;
    const known = this.earlier.get(`${key} ${knownTag}`);
    if (!known) return { tag, added: claims.map(toClaim), removed: null };
    const ids = new Set(claims.map((claim) => claim.id));
    return {
      tag,
      added: claims.filter((claim) => !known.has(claim.id)).map(toClaim),
      removed: [...known.difference(ids)],
    };
  }

  private view(scope: Scope, key: string): Promise<View> {
    const now = this.core.clock.now();
    const cached = this.current.get(key);
    if (cached && now - cached.readAt < VIEW_LIFE_MS) return cached.view;
    const view = visibleClaims(this.core, scope).then((claims) => {
      const ids = claims.map((claim) => claim.id);
      const tag = Bun.hash(ids.join()).toString(36);
      this.earlier.set(`${key} ${tag}`, new Set(ids));
      const [oldest = ""] = this.earlier.keys();
      if (this.earlier.size > VIEWS_REMEMBERED) this.earlier.delete(oldest);
      return { tag, claims };
    });
    this.current.set(key, { readAt: now, view });
    return view;
  }
}

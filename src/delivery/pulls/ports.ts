// Every effect of the automation. The server gives the real ones (herd-ports.ts), and a simulation its own.
import type { Clock } from "../../base/clock";
import type { Forge, PrHeader, PullRequest, Watcher } from "../../forge/types";
import type { Automation } from "../../herd/automation";
import type { PrConfig } from "../../pr/config/defaults";
import type { StopInput, StopReading } from "../autopilot/role";
import type { CriticInput, Critique } from "../critic/role";
import type { JobRequest, Outcome } from "../jobs/role";
import type { Policy, PullFacts, PullRecord, Sending, SessionFacts, Survey, Work } from "./facts";

export interface SessionPort {
  /** Null unless it is an active session with a worktree. */
  read(id: string): SessionFacts | null;
  update(id: string, patch: Partial<Automation & { baseBranch: string }>): Promise<void>;
  /** Hands it to the outbox, which takes each key once, and revives an agent that has exited. */
  steer(id: string, sending: Sending): Promise<void>;
  steerState(id: string, key: string): Promise<PullFacts["steerState"]>;
  /** The task with its amendments, and the approved plan. */
  brief(id: string): Promise<{ task: string; plan: string | null }>;
  /** A PR was attached to the session. */
  opened(id: string): Promise<void>;
  /** As merged. */
  archive(id: string): Promise<void>;
  tell(id: string, text: string): Promise<void>;
}

export interface GitPort {
  survey(repoPath: string, forge: Forge, pr: PullRequest): Promise<Survey>;
  work(id: string, forge: Forge, pr: PrHeader | null): Promise<Work>;
  /**
   * Puts the session's commits where the forge sees them, replacing no head but `replaces`.
   * Gives the branch as a new PR names it, and words for that PR.
   */
  push(
    id: string,
    forge: Forge,
    replaces: string | null,
  ): Promise<{ commit: string; head: string; title: string; body: string }>;
  /** Only while the branch still stands at the PR's head. */
  deleteBranch(repoPath: string, forge: Forge, pr: PrHeader): Promise<void>;
  /** For each session whose base has commits that it lacks: the base's tip, and the newest of them. */
  baseMoves(ids: string[]): Promise<Map<string, NonNullable<PullFacts["baseMove"]>>>;
}

export interface JobPort<Input, Result> {
  ensure(request: JobRequest<Input>): Promise<Outcome<Result>>;
  find(key: string): Outcome<Result> | null;
  cancel(key: string): Promise<void>;
}

export interface Ports {
  clock: Clock;
  sessions: SessionPort;
  git: GitPort;
  critic: JobPort<CriticInput, Critique>;
  classifier: JobPort<StopInput, StopReading>;
  watcher: Pick<Watcher, "watch" | "invalidate">;
  forge(repoPath: string): Promise<Forge>;
  config(repoPath: string): Promise<PrConfig>;
  /** `id` is null for a PR that no session owns. */
  policy(repoPath: string, id: string | null): Policy;
  store: { load(id: string): Promise<PullRecord | null>; save(id: string, record: PullRecord): Promise<void> };
}

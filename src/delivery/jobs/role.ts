// What a feature needs in order to have an agent judge or write something for it.
import type { z } from "zod";
import type { RoleTools, Tokens } from "../../agents/provider";
import type { Setting } from "../../base/setting";
import type { SandboxProfile } from "../../herd/wire";
import type { RoleSettings } from "./settings";

export interface Role<Input, Result> {
  name: string;
  /** Added to the system prompt. The runner adds how to hand in the result. */
  instructions: string;
  /** Other people's text belongs in `fenceUntrusted`. */
  prompt(input: Input): string;
  /** An object schema. The model sees its descriptions, and what it refuses. */
  result: z.ZodObject & z.ZodType<Result>;
  /** `read` adds read-only commands such as `git diff`. `edit` may also change the checkout's files. */
  tools: RoleTools;
  /** Counted from the launch. */
  timeLimitMs: number | Setting<number>;
  settings: RoleSettings;
}

export interface JobRequest<Input> {
  /** Names what is judged, such as `<session id>:<head>`. Unique within the role. */
  key: string;
  input: Input;
  repoPath: string;
  /** A commit that the repository has, checked out with its history. Null gives an empty folder. */
  commit: string | null;
  /** The job is confined no less than this session, follows its agent, and is cancelled when it is archived. */
  sessionId?: string;
  /** At least this confinement. Without a session, the repository's profile holds too. */
  profile?: SandboxProfile;
  /** Replaces a job of this key that has ended. */
  again?: boolean;
}

export interface JobFailure {
  /** `refused` was never launched, and should spend no budget. */
  code: "refused" | "exited" | "prompt" | "no-result" | "agent-error" | "usage-limit" | "timeout" | "lost";
  message: string;
  /** The end of the agent's terminal. */
  output: string;
}

export type Outcome<Result> =
  | { state: "queued" | "running" }
  /** `patch` is what an `edit` role changed, for `git apply`. */
  | { state: "done"; result: Result; patch: string | null }
  | { state: "failed"; failure: JobFailure };

export interface JobFacts {
  id: string;
  role: string;
  key: string;
  repoPath: string;
  commit: string | null;
  sessionId: string | null;
  profile: SandboxProfile;
  provider: string;
  model: string | null;
  effort: string | null;
  createdAt: number;
  startedAt: number | null;
  endedAt: number | null;
  /** Null is unknown. They are added shortly after the outcome. */
  tokens: Tokens | null;
}

export type Job<Result = unknown> = JobFacts & Outcome<Result>;

/** The jobs of one role. An outcome is kept for 30 days, and for as long as its session is active. */
export interface RoleJobs<Input, Result> {
  /** The job of this key, recorded and queued if there is none. One that cannot start then fails as `refused`. */
  ensure(request: JobRequest<Input>): Promise<Job<Result>>;
  find(key: string): Job<Result> | null;
  /** Ends a job that is queued or running, which frees its key. */
  cancel(key: string): Promise<void>;
  inflight(): Job<Result>[];
  /** Called once a change is stored. For a cancelled job, `find` already gives null. Returns what ends the subscription. */
  onChange(listener: (job: JobFacts) => void): () => void;
}

export interface Runner {
  /** The jobs of all roles, oldest first. */
  all(): Job[];
  /** Call it while the feature is being created, so that the role's jobs can be adopted when the server starts. */
  define<Input, Result>(role: Role<Input, Result>): RoleJobs<Input, Result>;
}

import type { AgentProvider, HookEvent, LaunchSpec } from "../agents/provider";
import type { SessionTool } from "./ingress/tool";
import type { LiveSession } from "./sessions/live";
import type { View } from "./sessions/projection";
import type { Start } from "./sessions/start";
import type { Started } from "./wire";

type Awaitable<T> = T | Promise<T>;

/** An agent that is about to start. */
export interface Spawn {
  /** Of the session, or of the job. */
  id: string;
  /** Null for a session. */
  role: string | null;
  parentId: string | null;
  repoPath: string;
  provider: string;
  model: string | null;
  argv: string[];
  env: Record<string, string>;
}

export interface SpawnPatch {
  env?: Record<string, string>;
  extraArgs?: string[];
  /** The agent's home, with the login to use. It is kept for resumes. */
  credentialDir?: string;
}

/** How another feature takes part in sessions. A plain session gets no instructions, tools or context. */
export interface Extension {
  /** Takes over a task that should not start here and now. The highest feature is asked first, before any `prepare`. */
  divert?(start: Start): Awaitable<Started | null>;
  /** Takes over a new task whose start has failed and was undone. */
  refused?(start: Start, error: unknown): Awaitable<Started | null>;
  /** The task that `divert` stored under this `origin.id`, while it has no session here. Asked before `start` too. */
  diverted?(id: string): Awaitable<Started | null>;
  /** Adjusts a task before anything is made for it, or refuses it by throwing a Fault. */
  prepare?(start: Start): Awaitable<Start>;
  /** Another model for a role run that is about to be queued. Null keeps the one that was chosen. */
  roleModel?(provider: AgentProvider, effort: string | null): Awaitable<Pick<LaunchSpec, "model" | "effort"> | null>;
  /** Added to the agent's system prompt. */
  instructions?(session: LiveSession): string | null;
  /** Offered on the session's MCP endpoint. */
  tools?(session: LiveSession): SessionTool[];
  /** Text for the model's next request. It is asked for only on hooks that can carry it. */
  hookContext?(session: LiveSession, event: HookEvent): Awaitable<string | null>;
  /** Variables for the agent and its setup, over `env`. */
  environment?(session: LiveSession, env: Record<string, string>): Awaitable<Record<string, string>>;
  /** Files and folders that the session's sandbox shows read-only. Folders added to PATH are shown anyway. */
  sandboxPaths?(session: LiveSession): string[];
  /** Changes how the agent is launched, or refuses that by throwing a Fault. */
  launch?(session: LiveSession, spec: LaunchSpec): Awaitable<LaunchSpec>;
  /** Asked last, for jobs too. Later patches win, and all reach into the sandbox. A Fault refuses the launch. */
  spawn?(spawn: Spawn): Awaitable<SpawnPatch[]>;
  /** True while the branch must keep its name, as under an open pull request. */
  keepsBranch?(session: LiveSession): boolean;
  /** Further fields for a session's row in the agents' tools. */
  facts?(id: string, isSelf: boolean): object;
  /** Lays the feature's facts over the projection. It must be pure and quick; call `herd.changed` when they change. */
  view?(session: LiveSession, view: View): View;
}

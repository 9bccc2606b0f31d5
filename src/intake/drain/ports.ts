// What the drain reaches the world through. The server gives it the real thing, and the simulation a model.
import type { Clock } from "../../base/clock";
import type { EventBus } from "../../base/events";
import type { Issues } from "../../forge/issues/types";
import type { Forge, PrHeader } from "../../forge/types";
import type { Admit } from "../admission/admit";
import type { EpicRun } from "../epics/wire";
import type { EpicRecord, LandingFacts, Policy, RepoRecord, Task } from "./facts";

type PrCalls = "repo" | "readHeader" | "editPr" | "createPr" | "findOpenPr" | "updateBranch" | "readPermission";
export type IssueForge = Pick<Forge, PrCalls> & { issues: Issues };

/** Follows one landing pull request. */
export interface LandingWatch {
  /** Null while it is being read. With `fresh`, the pull request and its base are read now. */
  read(fresh?: boolean): Promise<LandingFacts | null>;
  merge(pr: PrHeader): Promise<void>;
  stop(): void;
}

/** Asked before each automatic start. A text is why it must wait, and it is then asked again later. */
export type Gate = (start: { repoPath: string; issue: number }) => Promise<string | null> | string | null;

export interface Ports {
  clock: Clock;
  events: Pick<EventBus, "publish">;
  save(repoPath: string, record: RepoRecord): Promise<void>;
  /** `run` is the running epic's, which may name another agent. */
  policy(repoPath: string, run: EpicRun | null): Policy;
  /** It throws for a repository that has no issues. */
  forge(repoPath: string): Promise<IssueForge>;
  defaultBranch(repoPath: string): Promise<string>;
  task(id: string): Promise<Task | null>;
  gates: Gate[];
  admit: Admit;
  /** Archives the session, and leaves its pull request. */
  retire(id: string): Promise<void>;
  integrate(id: string, headSha: string): Promise<void>;
  follow(repoPath: string, number: number, changed: () => void): LandingWatch;
  warn(message: string, error: unknown): void;
  notify(repoPath: string, epic: EpicRecord, reason: string): void;
}

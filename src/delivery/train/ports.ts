// The train's effects beyond those of the pull request driver. The server gives the real ones, and a simulation its own.
import type { Forge } from "../../forge/types";
import type { Assembly, Line, Ticket } from "./line";

export interface Place {
  repoPath: string;
  base: string;
}

export interface TrainGit {
  /** The base as the forge has it now. It throws when that cannot be known. */
  tip(place: Place, forge: Forge): Promise<{ commit: string; tree: string }>;
  /** Merges the heads onto `onto` in order. The commit is new each time, so that its checks run afresh. */
  assemble(place: Place, onto: string, tickets: Ticket[]): Promise<Assembly>;
  /** Gives the name by which a new pull request calls the branch. */
  publish(place: Place, forge: Forge, branch: string, commit: string): Promise<string>;
  remove(place: Place, forge: Forge, branch: string): Promise<void>;
}

/** Asked before each merge. Gives null to allow it, or the reason to wait; it is asked again every few seconds. */
export type MergeGuard = (merge: Place & { number: number }) => Promise<string | null>;

export interface TrainPorts {
  git: TrainGit;
  store: { all(): Promise<(Place & { line: Line })[]>; save(place: Place, line: Line): Promise<void> };
  /** Whether the session's pull request is the train's to merge. */
  rides(id: string): boolean;
  /** The outbox takes each key once. */
  steer(id: string, key: string, text: string): Promise<void>;
  alert(place: Place, text: string, sessionId: string | null): Promise<void>;
  landed(place: Place): void;
  /** The line's state or its wait may differ. */
  changed(place: Place): void;
}

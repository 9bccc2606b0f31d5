import type { Capabilities, PullRequest } from "../../forge/types";
import type { ClassifyAction } from "../classify";
import type { PrConfig } from "../config/defaults";
import type { LowerLayer } from "../result";
import type { Memory } from "./memory";

/** What the command line or the caller lays over the configuration. */
export interface TickOptions {
  merge?: boolean;
  noAutoMarkReady?: boolean;
  readyDelaySeconds?: number;
  /** 0 turns the stall guard off. */
  stallTimeoutSeconds?: number;
  /** Lifts the output's size budget. */
  verbose?: boolean;
  /** Printed commands name the PR by URL, because the working directory may be another repository's. */
  qualified?: boolean;
}

/** Why a job failed. */
export interface Evidence {
  failedStep?: string;
  logExcerpt?: string;
}

/** All that a decision depends on. */
export interface Situation {
  pr: PullRequest;
  capabilities: Capabilities;
  config: PrConfig;
  options: TickOptions;
  memory: Memory;
  now: number;
  /** What the classification rules said, by item id. */
  verdicts?: Map<string, ClassifyAction>;
  /** By check id. */
  evidence?: Map<string, Evidence>;
  /** The lowest layer below this PR in its stack that is not ready; null when all are, absent when nobody looked. */
  lowerLayer?: LowerLayer | null;
}

export function readyDelayMs({ options, config }: Situation): number {
  return (options.readyDelaySeconds ?? config.watch.readyDelayMinutes * 60) * 1000;
}

export function marksReady({ options, config }: Situation): boolean {
  return config.actions.autoMarkReady && !options.noAutoMarkReady;
}

export function unix(ms: number | null): number | null {
  return ms === null ? null : Math.floor(ms / 1000);
}

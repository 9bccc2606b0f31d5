// The library's calls, which are also the MCP tools. The package's declaration files re-export these types.
import type { SummaryResult, TickResult } from "./result.js";

/** A number, `owner/repo#N` or a URL. Where it is left out, the current branch's open PR is meant. */
export type PrReference = number | string;

export interface IterateOptions {
  readyDelaySeconds?: number;
  /** 0 turns the stall guard off. */
  stallTimeoutSeconds?: number;
  noAutoMarkReady?: boolean;
  merge?: boolean;
  /** Accepted and ignored: no run is ever cancelled. */
  noAutoCancelActionable?: boolean;
  /** Accepted and ignored. */
  neverCancelRuns?: string[];
}

export interface ReviewMutations {
  replyThreadIds?: string[];
  resolveThreadIds?: string[];
  minimizeCommentIds?: string[];
  dismissReviewIds?: string[];
  /** For replies and dismissals. */
  message?: string;
  /** Nothing is written unless this becomes the PR's head. */
  requireSha?: string;
}

export interface FileSelection {
  files?: string[];
  tests?: boolean;
  /** Regular expressions, which ignore case. */
  matchPatterns?: string[];
}

export interface JournalAppend {
  item: string;
  dryRun?: boolean;
}

export type Operation =
  | ({ type: "review_mutations" } & ReviewMutations)
  | ({ type: "mark_files_viewed" } & FileSelection)
  | ({ type: "append_journal" } & JournalAppend);

export interface RateLimit {
  message: string;
  /** Seconds since the epoch. */
  resetAt: number;
}

export interface ReviewResult {
  repliedThreads: string[];
  resolvedThreads: string[];
  minimizedComments: string[];
  dismissedReviews: string[];
  /** Given both to minimize and to dismiss, and only minimized. */
  skippedDismissals: string[];
  errors: string[];
  /** With the four lists of what it kept from being done. */
  rateLimit?: RateLimit;
  unrepliedThreads?: string[];
  unresolvedThreads?: string[];
  unminimizedComments?: string[];
  undismissedReviews?: string[];
}

export interface FilesResult {
  repo: string;
  prNumber: number;
  pullRequestId: string;
  requestedPaths: string[];
  testSelector: boolean;
  matchPatterns: string[];
  matchedPaths: string[];
  markedPaths: string[];
  alreadyViewedPaths: string[];
  missingPaths: string[];
  unmatchedSelectors: string[];
  errors: string[];
  rateLimit?: RateLimit;
  unmarkedPaths?: string[];
}

export interface JournalResult {
  prNumber: number;
  mutated: boolean;
  sectionExisted: boolean;
  dryRun: boolean;
  previewBody?: string;
}

export type OperationResult =
  | { type: "review_mutations"; result: ReviewResult }
  | { type: "mark_files_viewed"; result: FilesResult }
  | { type: "append_journal"; result: JournalResult };

export interface SuggestionRequest {
  threadId: string;
  /** The commit's subject. */
  message: string;
  description?: string;
}

export interface SuggestionPatch {
  threadId: string;
  path: string;
  startLine: number;
  endLine: number;
  author: string;
  patch: string;
  commitMessage: string;
  commitBody: string;
  filesToStage: string[];
}

export interface PatchesResult {
  pr: number;
  repo: string;
  patches: SuggestionPatch[];
  postActionInstructions: string[];
}

export type PatchResult = Omit<PatchesResult, "patches"> & SuggestionPatch;

export interface PrShepherd {
  /** One tick. What it returns counts as shown. */
  iterate(input?: IterateOptions & { pr?: PrReference; prs?: never; stack?: never }): Promise<TickResult>;
  iterate(input: IterateOptions & ({ prs: PrReference[] } | { stack: PrReference })): Promise<SummaryResult>;
  /** Checks every operation, then runs them in order. */
  apply(input: { pr?: PrReference; operations: Operation[] }): Promise<{ operations: OperationResult[] }>;
  buildSuggestionPatches(input: { pr?: PrReference; suggestions: SuggestionRequest[] }): Promise<PatchesResult>;
  /** @deprecated Use `buildSuggestionPatches`. */
  buildSuggestionPatch(input: { pr?: PrReference } & SuggestionRequest): Promise<PatchResult>;
}

export interface PrShepherdOptions {
  /** Where git, the configuration and the rules are found. By default the process's. */
  cwd?: string;
  /** By default the process's. */
  env?: Record<string, string | undefined>;
}

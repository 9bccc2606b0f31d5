// All that the intake of one repository decides from, and what it can decide.
import type { Blocker } from "../../delivery/pulls/wire";
import type { Listing } from "../../forge/issues/types";
import type { Check, PrHeader } from "../../forge/types";
import type { EpicReading } from "../epics/read";
import type { CompletedEpic, EpicRun } from "../epics/wire";

/** The claim on an issue, which other servers see too. */
export const ACTIVE_LABEL = "shepherd:active";
export const PRIORITY_LABEL = "shepherd:priority";
/** How long an issue is left alone after a start that failed, and how often a merge outside is looked for. */
export const REST_MS = 5 * 60_000;

export interface TaskPr {
  number: number;
  state: "open" | "merged" | "closed";
  baseRefName: string;
  headSha: string;
}

export interface Claim {
  /** That of the task's session, which may not exist yet. */
  id: string;
  issue: number;
  /**
   * A person's start goes from `asked` to `claimed`. The drain's goes through `labelling` and `starting`, each stored
   * before it is done. `left`: the session is archived, and its pull request decides what becomes of the issue.
   */
  stage: "asked" | "labelling" | "starting" | "claimed" | "left";
  auto: boolean;
  epicParent: number | null;
  /** When it was made or, once `left`, when its pull request was last read. */
  at: number;
  /** The last pull request that was made to name the issue. */
  linkedPr?: number;
  pr?: TaskPr;
}

export interface Landing {
  completedAt: number;
  state: CompletedEpic["landingState"];
  pr: { number: number; url: string } | null;
  tries: number;
  error: string | null;
  /** The heads that the base was merged into. */
  updated: string[];
  reruns: { head: string; count: number; checks: string; at: number } | null;
  repair: { id: string; isTried: boolean } | null;
  /** The last reason that the operator was notified of. */
  told: string | null;
  /** Whether the issues have been closed and released. */
  isSettled: boolean;
}

export interface EpicRecord {
  parent: number;
  title: string;
  /** Fixed at the first start, since titles change. */
  branch: string;
  hasBranch: boolean;
  /** An edit after this needs a trusted editor. */
  startedAt: number;
  children: number[];
  /** By child: the pull request that was merged into the branch. */
  integrated: Record<number, number>;
  landing: Landing | null;
}

/** What is stored for one repository. Plain JSON. */
export interface RepoRecord {
  claims: Claim[];
  /** By issue: why it is passed over for now. */
  resting: Record<number, { until: number; reason: string }>;
  /** The issues that `repo:untrusted-author` has told of. */
  distrusted: number[];
  run: EpicRun | null;
  epics: Record<number, EpicRecord>;
}

export function emptyRecord(): RepoRecord {
  return { claims: [], resting: {}, distrusted: [], run: null, epics: {} };
}

export interface Task {
  state: "held" | "active" | "archived";
  desig: string;
  pr: TaskPr | null;
  /** Empty when its pull request may be merged unattended. */
  blockers: Blocker[];
  /** Why it needs a person before more is started. */
  stall: "blocked" | "changes_requested" | "error" | null;
  /** Whether the train merges it. */
  isFullAuto: boolean;
}

export interface Policy {
  enabled: boolean;
  label: string;
  max: number;
  /** For forges that cannot say who an author is to the repository. */
  trustsAuthors: boolean;
  /** How much of the agent's allowance is used; null is unknown. */
  usagePct: number | null;
  ceilingPct: number;
  landsUnattended: boolean;
}

export interface LandingFacts {
  pr: PrHeader;
  blockers: Blocker[];
  failing: Check[];
  /** Whether its head holds the base's tip, so that what was tested is what would land. */
  isLevel: boolean;
  files: string[];
}

/** A step that failed, and when it is tried again. */
export interface Trouble {
  reason: string;
  count: number;
  until: number;
}

export interface Reading<T> {
  value: T;
  at: number;
}

export interface Facts {
  record: RepoRecord;
  policy: Policy;
  /** By session id. One that is missing never started, or was discarded. */
  tasks: ReadonlyMap<string, Task>;
  /** The labelled issues, and the running epic. Null until read, and after a read that failed. */
  queue: Reading<Listing["issues"]> | null;
  epic: Reading<EpicReading> | null;
  /** When merges into the running epic's branch were last looked for. */
  reconciledAt: number;
  /** By parent. One that is missing is being read. */
  landings: ReadonlyMap<number, LandingFacts>;
  /** By `keyOf` a step. */
  troubles: ReadonlyMap<string, Trouble>;
}

export interface Wait {
  act: "wait";
  until: number;
}

export type Deed =
  /** Stores facts. */
  | { act: "note"; change(record: RepoRecord): void }
  | { act: "read-queue" }
  | { act: "start"; issue: number; epicParent: number | null; claim?: Claim }
  | { act: "label" | "link" | "retire" | "integrate" | "read-pr" | "finish" | "release"; claim: Claim }
  | { act: "read-epic" | "reconcile" | "make-branch" | "complete"; epic: EpicRecord }
  | { act: "open-landing" | "rerun" | "repair" | "update" | "land" | "settle"; epic: EpicRecord }
  | { act: "notify"; epic: EpicRecord; reason: string };

export type Step = Deed | Wait;

export function wait(until: number): Wait {
  return { act: "wait", until };
}

export function note(change: (record: RepoRecord) => void): Deed {
  return { act: "note", change };
}

/** Failures are counted by this, so that one step's do not hold up the others. */
export function keyOf(deed: Deed): string {
  if (deed.act === "start" || deed.act === "note" || deed.act === "read-queue") return deed.act;
  return `${deed.act} ${"claim" in deed ? deed.claim.id : deed.epic.parent}`;
}

export function runningEpic({ run, epics }: RepoRecord): EpicRecord | null {
  return run?.status === "running" ? (epics[run.parentIssueNumber] ?? null) : null;
}

export function changeClaim({ id }: Claim, patch: Partial<Claim>): (record: RepoRecord) => void {
  return (record) => void Object.assign(record.claims.find((it) => it.id === id) ?? {}, patch);
}

export function dropClaim({ id }: Pick<Claim, "id">): (record: RepoRecord) => void {
  return (record) => void Object.assign(record, { claims: record.claims.filter((it) => it.id !== id) });
}

export function changeLanding({ parent }: EpicRecord, patch: Partial<Landing>): (record: RepoRecord) => void {
  return (record) => void Object.assign(record.epics[parent]?.landing ?? {}, patch);
}

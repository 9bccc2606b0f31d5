// All that the automation of one pull request decides from, and what it can decide.
import type { Capabilities, PullRequest } from "../../forge/types";
import type { Automation } from "../../herd/automation";
import type { Hold } from "../../herd/wire";
import type { PrConfig } from "../../pr/config/defaults";
import type { Evidence } from "../../pr/engine/input";
import { emptyMemory, type Memory, type MemoryChange } from "../../pr/engine/memory";
import type { StopReading } from "../autopilot/role";
import type { Critique } from "../critic/role";
import type { Outcome } from "../jobs/role";
import type { PrSummary, Verdict } from "./wire";

export interface SessionFacts extends Automation {
  repoPath: string;
  baseBranch: string;
  /** `busy` is a turn, or a steer on its way. `blocked` is a menu, a dialog or a stall. */
  activity: "busy" | "blocked" | "halted" | "resting";
  /** Both hold whatever the activity: a halted agent may have been cut off, or have steers that it has not read. */
  isCutOff: boolean;
  hasUnread: boolean;
  /** Names the latest end of a turn. Null before the first. */
  stop: string | null;
  /** Whether that turn ended on a question. */
  asking: boolean;
  lastMessage: string | null;
  /** Started by the drain. */
  drained: boolean;
}

/** The settings in force for one session. */
export interface Policy {
  autopilot: boolean;
  autoAddress: boolean;
  critic: boolean;
  reviewCap: number;
  draftMode: boolean;
  signoff: "human" | "critic" | "either";
}

export interface Change {
  record?: Partial<PullRecord>;
  session?: Partial<Automation>;
}

/** A steer, stored before it is handed to the outbox. Its change is made only on its receipt. */
export interface Sending extends Change {
  key: string;
  source: "autopilot" | "critic" | "pr" | "base" | "train";
  text: string;
  shown?: MemoryChange;
}

export interface StoredVerdict extends Pick<Verdict, "headSha" | "patchId" | "decision" | "summary" | "body"> {
  /** Of the job that gave it. A verdict that is carried to another head keeps it. */
  key: string;
  findings: string[];
  dismissed: boolean;
  updatedAt: number;
}

/** What is stored for one session, or for one pull request that has none. Plain JSON. */
export interface PullRecord {
  pr: PrSummary | null;
  /** The last head of the PR that the session's branch held, and so the only one that a push may replace. */
  ownHead: string | null;
  /** Counts steers and jobs, to give each a key. */
  serial: number;
  sending: Sending | null;
  memory: Memory;
  /** The work that was last sent to the agent, and how often. */
  work: { key: string; times: number } | null;
  /** The last commit that the server pushed or updated of its own accord. */
  pushed: string | null;
  updated: string | null;
  /** By the digest of a remark: what the operator did with it. */
  feedback: Record<string, "forwarded" | "dismissed">;
  review: { key: string; headSha: string; patchId: string } | null;
  reviewWanted: boolean;
  verdict: StoredVerdict | null;
  /** The verdicts with findings since the last clean one. */
  streak: StoredVerdict[];
  addressRound: number;
  errorRound: number;
  /** The keys of the verdicts that were last sent to the agent, and posted. */
  addressed: string | null;
  published: string | null;
  /** The last stop that autopilot dealt with. */
  stopHandled: string | null;
  challenged: boolean;
  baseNotice: { tip: string; at: number } | null;
  /** A merge that we asked for. */
  merge: { headSha: string; deleteBranch: boolean; error: string | null } | null;
  /** The session was archived after this PR's merge, so a restored one stays. */
  finished: boolean;
  /** What the operator was last notified of. */
  told: string | null;
}

export function emptyRecord(): PullRecord {
  return {
    pr: null,
    ownHead: null,
    serial: 0,
    sending: null,
    memory: emptyMemory(),
    work: null,
    pushed: null,
    updated: null,
    feedback: {},
    review: null,
    reviewWanted: false,
    verdict: null,
    streak: [],
    addressRound: 0,
    errorRound: 0,
    addressed: null,
    published: null,
    stopHandled: null,
    challenged: false,
    baseNotice: null,
    merge: null,
    finished: false,
    told: null,
  };
}

/** What git says of a PR's head against its base. */
export interface Survey {
  /** The base's tip, freshly fetched. */
  baseSha: string;
  /** Of the changed lines and their neighbours, so that a plain rebase keeps it. */
  patchId: string;
  files: string[];
  /** Proven: no check will ever report. */
  noCi: boolean;
  /** From the base's shepherd.toml. */
  roles: { reviewer?: string; merger?: string };
}

/** What git says of the session's worktree. */
export interface Work {
  branch: string;
  commit: string;
  /** `<short id> <subject>` of the commits that the PR lacks or, with no PR, that the base lacks. */
  commits: string[];
  /** Set when the branch is pushed to a fork. Only a PR from there is the session's. */
  forkOwner?: string;
  /** Whether the branch holds the PR's head. */
  hasHead: boolean;
  /** There are uncommitted changes. It is not looked at while a PR is open. */
  dirty: boolean;
}

/** Another feature's say in a session's PR. */
export interface Claim {
  /** `branch`: it updates and merges the PR. `all`: the agent is not steered either. */
  covers: "branch" | "all";
  reason: string;
}

export interface PullFacts {
  id: string;
  /** Null for a PR that no session owns. */
  session: SessionFacts | null;
  policy: Policy;
  record: PullRecord;
  /** The PR of `record.pr`, once it has been read. */
  pr: PullRequest | null;
  stale: { reason: string; until: number | null } | null;
  capabilities: Capabilities | null;
  config: PrConfig;
  /** Null unless it is of this head and base. */
  survey: Survey | null;
  /** Null unless it is of this stop and head. */
  work: Work | null;
  /** By login: whether they may write to the repository. */
  writers: ReadonlyMap<string, boolean>;
  evidence: Map<string, Evidence>;
  /** What became of `record.sending`. Null when the outbox does not have it. */
  steerState: "waiting" | "received" | "failed" | null;
  reviewJob: Outcome<Critique> | null;
  stopJob: Outcome<StopReading> | null;
  baseMove: { tip: string; commits: string[] } | null;
  /** When `session.stop` was first seen. */
  stoppedAt: number;
  /** When the PR's head, its checks or its being a draft last changed. */
  checksChangedAt: number;
  claim: Claim | null;
}

export interface Wait {
  act: "wait";
  reason: string;
  until?: number;
  /** Set when only a person can end the wait. */
  hold?: Hold;
}

export type Step =
  | Wait
  /** Stores facts. `tell` goes into the session's timeline. */
  | (Change & { act: "note"; tell?: string })
  | { act: "send" | "review" | "cancel-review" | "publish-verdict" | "classify" }
  | { act: "open-pr" | "push" | "update-branch" | "mark-ready" | "archive" };

export function wait(reason: string, until?: number): Wait {
  return { act: "wait", reason, until };
}

export function steer({ record, pr, work }: PullFacts, sending: Omit<Sending, "key">): Step {
  const serial = record.serial + 1;
  // As after the train has updated the branch. The agent could neither reproduce a failure nor push its fix.
  const lags = pr?.state === "OPEN" && work?.hasHead === false && record.ownHead !== pr.headRefOid;
  const catchUp = lags ? "\n\nThe pull request has commits that your branch lacks. Fetch and merge them first." : "";
  return {
    act: "note",
    record: { serial, sending: { ...sending, text: sending.text + catchUp, key: `pull-${serial}` } },
  };
}

/** All automation of the session stands aside until the operator answers. */
export function handBack(question: string, record?: Partial<PullRecord>): Step {
  const session = { autopilotPaused: true, autopilotQuestion: question };
  return { act: "note", session, record, tell: `Handed back: ${question}` };
}

/** Why the agent may not be steered now; null if it may. */
export function whyNotSteer({ session, claim, record }: PullFacts): string | null {
  if (!session) return "No session owns this pull request.";
  if (session.autopilotPaused) return "Waiting for your answer.";
  if (session.planPhase === "planning") return "The agent is still planning.";
  if (claim?.covers === "all") return claim.reason;
  if (session.mergingSince !== null) return "A merge train has this pull request.";
  if (session.activity === "halted") return "The session is halted.";
  if (session.activity === "blocked") return "The agent waits at a prompt.";
  if (record.sending) return "A steer is on its way to the agent.";
  return session.activity === "busy" ? "The agent is working." : null;
}

/** Whether archiving the session now would cut a turn short, or drop a steer. */
export function isEngaged({ activity, hasUnread }: SessionFacts): boolean {
  return activity === "busy" || activity === "blocked" || hasUnread;
}

/** Whether work on the PR goes to the agent without anyone asking. */
export function isUnattended({ session, policy }: PullFacts): boolean {
  return session !== null && (policy.autopilot || policy.autoAddress);
}

import picomatch from "picomatch/posix";
import { truncate } from "../../base/text";
import type { Annotation, Check, PullRequest } from "../../forge/types";
import type { PrConfig } from "../config/defaults";
import type { AnnotationItem, CheckItem, QueueRemoval, RunningCheck } from "../result";
import { rerunCommand } from "./commands";
import type { Situation } from "./input";

const MAX_ANNOTATION_LENGTH = 4000;
const MAX_SUMMARY_LENGTH = 1000;

export type CheckGroups = Record<
  "ignored" | "filtered" | "inProgress" | "skipped" | "passing" | "superseded" | "failing",
  Check[]
> & {
  /** Required checks that have given no result. */
  unreported: string[];
};

/** The latest removal from the merge queue, if it was of the current head. */
export function standingRemoval(pr: PullRequest): QueueRemoval | undefined {
  const removal = pr.queue.latestRemoval;
  if (!removal?.beforeCommitOid || pr.queue.entry) return undefined;
  const parents = removal.beforeCommitParentOids;
  // A squash or rebase queue's commit has no PR head among its parents, so only time can tell.
  const checkedAt = Math.min(...pr.checks.map((check) => check.createdAt ?? check.startedAt ?? Infinity));
  const applies = parents.includes(pr.headRefOid) || (parents.length === 1 && checkedAt < removal.createdAt);
  return applies ? removalItem(removal) : undefined;
}

export function removalItem({ createdAt, ...rest }: NonNullable<PullRequest["queue"]["latestRemoval"]>): QueueRemoval {
  return { ...rest, createdAtUnix: Math.floor(createdAt / 1000) };
}

export function groupChecks(pr: PullRequest, config: PrConfig): CheckGroups {
  const isIgnored = globMatcher(config.ignoreChecks);
  const isProtected = globMatcher(config.actions.neverCancelRuns);
  const groups: CheckGroups = {
    ignored: [],
    filtered: [],
    inProgress: [],
    skipped: [],
    passing: [],
    superseded: [],
    failing: [],
    unreported: [],
  };
  const sort = (checks: Check[], events: string[]): void => {
    const protectedRuns = new Set(
      checks.flatMap(({ name, run }) => (run && (isProtected(name) || isProtected(run.workflowName)) ? run.id : [])),
    );
    const category = (check: Check): Exclude<keyof CheckGroups, "unreported"> => {
      if (isIgnored(check.name) && !protectedRuns.has(check.run?.id ?? "")) return "ignored";
      if (check.run?.event && !events.includes(check.run.event)) return "filtered";
      if (check.status !== "COMPLETED") return "inProgress";
      if (check.conclusion === "SKIPPED" || check.conclusion === "NEUTRAL") return "skipped";
      if (check.conclusion === "SUCCESS") return "passing";
      return check.conclusion === "CANCELLED" && hasLaterRun(check, checks) ? "superseded" : "failing";
    };
    for (const check of checks) groups[category(check)].push(check);
  };
  sort(pr.checks, config.checks.ciTriggerEvents);

  // The forge counts a filtered check towards a requirement, so one that passed has reported.
  const filteredPasses = groups.filtered.filter((it) =>
    ["SUCCESS", "SKIPPED", "NEUTRAL"].includes(it.conclusion ?? ""),
  );
  const reported = [groups.passing, groups.skipped, groups.failing, groups.inProgress, filteredPasses].flat();
  const names = new Set([...reported, ...groups.ignored].map((check) => check.name));
  groups.unreported = pr.rules.requiredChecks.filter((name) => !names.has(name));

  if (pr.queue.entry || standingRemoval(pr)) sort(pr.queue.checks, [...config.checks.ciTriggerEvents, "merge_group"]);
  return groups;
}

/** A check's name is no path: `*` crosses its slashes, and "test (22.x)" matches itself. */
function globMatcher(globs: string[]): (name: string | null) => boolean {
  if (globs.length === 0) return () => false;
  const flatten = (text: string): string => text.toLowerCase().replaceAll("/", "\u2215");
  const patterns = globs.map((glob) => flatten(glob).replace(/[()|"]/g, "\\$&"));
  const matches = picomatch(patterns, { dot: true, nonegate: true, noextglob: true });
  return (name) => Boolean(name && (globs.map(flatten).includes(flatten(name)) || matches(flatten(name))));
}

function hasLaterRun({ run }: Check, checks: Check[]): boolean {
  const workflow = run?.workflowId ?? run?.workflowName;
  if (!run || !workflow) return false;
  return checks.some(
    ({ run: other }) =>
      other && (other.workflowId ?? other.workflowName) === workflow && Number(other.id) > Number(run.id),
  );
}

/** The failing jobs whose log can say why. */
export function jobsToRead(groups: CheckGroups): Check[] {
  return groups.failing.filter(
    (it) => it.jobId && it.conclusion !== "CANCELLED" && it.conclusion !== "STARTUP_FAILURE",
  );
}

export function runningItem(check: Check): RunningCheck {
  return {
    name: check.name,
    status: check.status,
    runId: check.run?.id ?? null,
    detailsUrl: check.detailsUrl,
    workflowName: check.run?.workflowName ?? null,
    summary: check.summary && truncate(check.summary, MAX_SUMMARY_LENGTH),
  };
}

/** Failing checks, then others that did not succeed and have annotations not yet shown. */
export function checkWork(situation: Situation, groups: CheckGroups): CheckItem[] {
  const { pr, memory, evidence, capabilities } = situation;
  const mayRerun = capabilities.ghCommands && ["ADMIN", "MAINTAIN", "WRITE"].includes(pr.viewer.permission ?? "");
  const offered = new Set<string>();
  const rerun = (check: Check): string | undefined => {
    const { run } = check;
    if (!mayRerun || run?.attempt !== 1 || check.conclusion === "ACTION_REQUIRED") return undefined;
    if (offered.has(run.id) || runIsGoing(pr, run.id)) return undefined;
    offered.add(run.id);
    return rerunCommand(pr, run.id);
  };
  const item = (check: Check): CheckItem => {
    const { status: _, ...common } = runningItem(check);
    const annotations = check.annotations.filter((it) => !memory.seen[it.id] && !isExitNotice(it)).map(annotationItem);
    return { ...common, conclusion: check.conclusion, runAttempt: check.run?.attempt ?? null, annotations };
  };
  return [
    ...groups.failing.map((check) => ({
      ...item(check),
      jobName: check.jobId ? check.name : undefined,
      ...evidence?.get(check.id),
      rerunCommand: rerun(check),
    })),
    ...groups.skipped
      .map((check) => ({ ...item(check), annotationOnly: true }))
      .filter((it) => it.annotations.length > 0),
  ];
}

export function runIsGoing(pr: PullRequest, runId: string): boolean {
  return [...pr.checks, ...pr.queue.checks].some((check) => check.run?.id === runId && check.status !== "COMPLETED");
}

function isExitNotice({ title, message }: Annotation): boolean {
  return !title && /^process completed with exit code \d+\.?$/i.test(message.trim());
}

function annotationItem(annotation: Annotation): AnnotationItem {
  const { message, rawDetails } = annotation;
  return {
    ...annotation,
    message: truncate(message, MAX_ANNOTATION_LENGTH),
    rawDetails: rawDetails && truncate(rawDetails, MAX_ANNOTATION_LENGTH),
  };
}

// Chooses the work that one result carries. Only that is planned, counted and marked as seen.
import { annotationText, checkText, entryText } from "../output/items";
import type { CheckItem, Omitted, ReviewCommands, WorkItems } from "../result";
import type { Assessment } from "./assess";
import { reviewCommands } from "./commands";
import type { Situation } from "./input";
import type { MemoryChange } from "./memory";
import { type Entry, isWork } from "./review";

/** With the header and the instructions this stays under 30,000 characters, where Claude Code cuts a command's output. */
const BUDGET_BYTES = 25_000;
/** Failing checks come back on every tick, and must leave room for feedback that has not been shown. */
const CHECKS_SHARE = 0.5;
/** Of a heading and the blank lines around an item. */
const OVERHEAD_BYTES = 4;

export interface Selection {
  items: WorkItems;
  commands: ReviewCommands;
  omitted: Omitted;
  /** To remember once the agent has it. */
  shown: Pick<Required<MemoryChange>, "seen" | "attempts">;
}

const OMITTED_AS = {
  thread: "threads",
  comment: "comments",
  summary: "reviews",
  changeRequest: "reviews",
  approval: "reviews",
} as const;

export function select(situation: Situation, assessment: Assessment, offered = assessment.review.entries): Selection {
  const whole = situation.options.verbose ?? false;
  const omitted: Omitted = {};
  let spent = 0;
  /** The first item always fits, so that each tick makes progress. */
  const fits = (text: string, limit = BUDGET_BYTES): boolean => {
    const cost = Buffer.byteLength(text) + OVERHEAD_BYTES;
    if (!whole && spent > 0 && spent + cost > limit) return false;
    spent += cost;
    return true;
  };
  const omit = (kind: keyof Omitted, count = 1): void => {
    if (count > 0) omitted[kind] = (omitted[kind] ?? 0) + count;
  };

  const checks = new Map<CheckItem, CheckItem>();
  const takeChecks = (limit: number): void => {
    for (const check of assessment.checkWork) {
      if (!checks.has(check) && fits(checkText(check), limit)) checks.set(check, { ...check, annotations: [] });
    }
  };
  const taken = new Set<Entry>();
  const takeEntries = (fresh: boolean): void => {
    for (const entry of offered.filter((it) => it.fresh === fresh)) {
      // A planned id is printed again in its command.
      const ids = entry.plan.map(({ id }) => `${id},`).join("");
      if (fits(ids + (entry.hidden ? entry.id : entryText(entry, false)))) taken.add(entry);
      else if (isWork(entry)) omit(OMITTED_AS[entry.kind]);
    }
  };
  const freshNeed = offered.reduce(
    (sum, entry) => (entry.fresh && sum < BUDGET_BYTES ? sum + Buffer.byteLength(entryText(entry, false)) * 1.2 : sum),
    0,
  );
  takeChecks(Math.max(BUDGET_BYTES * CHECKS_SHARE, BUDGET_BYTES * 0.9 - freshNeed));
  takeEntries(true);
  takeChecks(BUDGET_BYTES * 0.9);
  for (const check of assessment.checkWork) {
    const kept = checks.get(check);
    if (kept) kept.annotations = check.annotations.filter((it) => fits(annotationText(check, it)));
    if (!kept && !check.annotationOnly) omit("checks");
    omit("annotations", check.annotations.length - (kept?.annotations.length ?? 0));
  }
  takeEntries(false);

  const entries = offered.filter((entry) => taken.has(entry));
  const items = workItems(entries, [...checks.values()]);
  const expectsPush = items.threads.length > 0 || assessment.groups.failing.length > 0;
  const plan = entries.flatMap((entry) => entry.plan);
  return {
    items,
    commands: reviewCommands(situation, plan, expectsPush),
    omitted,
    shown: marks(situation, entries, items.checks),
  };
}

function workItems(entries: Entry[], checks: CheckItem[]): WorkItems {
  const items: WorkItems = {
    threads: [],
    resolutionOnlyThreads: [],
    actionableComments: [],
    checks: checks.filter((check) => !check.annotationOnly || check.annotations.length > 0),
    changesRequestedReviews: [],
    firstLookSummaries: [],
    editedSummaries: [],
    reviewSummaryIds: [],
    surfacedApprovals: [],
    firstLookThreads: [],
    firstLookComments: [],
  };
  for (const entry of entries) {
    const { firstLookStatus, edited } = entry.item;
    const planned = entry.plan.length > 0;
    if (planned && (entry.kind === "summary" || entry.kind === "approval")) items.reviewSummaryIds.push(entry.id);
    if (entry.hidden) continue;
    if (entry.kind === "thread") {
      if (!firstLookStatus) items.threads.push(entry.item);
      if (firstLookStatus && planned) items.resolutionOnlyThreads.push(entry.item);
      if (firstLookStatus && entry.fresh) items.firstLookThreads.push(entry.item);
    } else if (entry.kind === "comment") {
      (firstLookStatus ? items.firstLookComments : items.actionableComments).push(entry.item);
    } else if (entry.kind === "summary") {
      (edited ? items.editedSummaries : items.firstLookSummaries).push(entry.item);
    } else {
      (entry.kind === "approval" ? items.surfacedApprovals : items.changesRequestedReviews).push(entry.item);
    }
  }
  return items;
}

/** How often a thread that still needs an answer was delivered as it is now. */
export function attemptsOn({ memory }: Situation, entry: Entry): number | null {
  if (entry.kind !== "thread" || entry.hidden || entry.plan.length === 0) return null;
  if (!entry.item.path || entry.item.line === null) return null;
  const known = memory.attempts[entry.id];
  return known?.digest === entry.attemptKey ? known.count : 0;
}

function marks(situation: Situation, entries: Entry[], checks: CheckItem[]): Selection["shown"] {
  const shown: Selection["shown"] = { seen: {}, attempts: {} };
  for (const entry of entries) {
    if (entry.fresh) shown.seen[entry.id] = entry.digest;
    const count = attemptsOn(situation, entry);
    if (count !== null && entry.kind === "thread")
      shown.attempts[entry.id] = { digest: entry.attemptKey, count: count + 1 };
  }
  for (const { id } of checks.flatMap((check) => check.annotations)) shown.seen[id] = "shown";
  return shown;
}

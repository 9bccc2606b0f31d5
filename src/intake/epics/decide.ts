// The next steps of a repository's epics, from the first read to the landing. Pure.
import { changeLanding, type EpicRecord, type Facts, keyOf, type Landing, type LandingFacts } from "../drain/facts";
import { note, REST_MS, runningEpic, type Step, wait } from "../drain/facts";
import { childrenOf } from "./children";
import type { CompletedEpic } from "./wire";

const MAX_RERUNS = 2;
const MAX_UPDATES = 5;
const OVERDUE_MS = 6 * 3600_000;
/** Blockers of a landing that no amount of waiting ends. */
const FOR_A_PERSON = new Set([
  "no_ci",
  "protection_blocked",
  "changes_requested",
  "feedback",
  "signoff",
  "manual_steps",
  "stacked",
  "critic_error",
  "paused",
]);
const MIGRATION_FILE = /(?:^|\/)(?:migrations|drizzle|alembic|neo4j)\/|\.cypher$/;

export function runSteps(facts: Facts, now: number): Step[] {
  const epic = runningEpic(facts.record);
  if (!epic || !facts.epic) return [];
  const children = childrenOf(facts.epic.value, facts, now);
  const dueAt = facts.reconciledAt + REST_MS;
  const look: Step = now >= dueAt ? { act: "reconcile", epic } : wait(dueAt);
  if (children.length > 0 && children.every(({ state }) => state === "merged")) return [{ act: "complete", epic }];
  return [epic.hasBranch ? look : { act: "make-branch", epic }];
}

/** Where a landing stands. Without a step it waits, and `needsYou` says that only a person can end that. */
interface Stand {
  step?: Step;
  waiting: string | null;
  needsYou?: boolean;
  isReady?: boolean;
}

function standOf(facts: Facts, epic: EpicRecord, landing: Landing, now: number): Stand {
  const { state, error, isSettled } = landing;
  if (state === "pending") return { step: { act: "open-landing", epic }, waiting: "Its pull request is being opened." };
  if (state === "error") return { waiting: `Its pull request could not be opened: ${error}`, needsYou: true };
  if (state !== "open") return { step: isSettled ? undefined : { act: "settle", epic }, waiting: null };
  const found = facts.landings.get(epic.parent);
  if (!found)
    return { waiting: facts.troubles.get(`follow ${epic.parent}`)?.reason ?? "Its pull request is being read." };
  if (found.pr.state === "OPEN") return openStand(facts, epic, landing, found, now);
  return { step: note(changeLanding(epic, { state: found.pr.state === "MERGED" ? "merged" : "none" })), waiting: null };
}

function openStand(facts: Facts, epic: EpicRecord, landing: Landing, found: LandingFacts, now: number): Stand {
  const { pr, blockers, isLevel, files } = found;
  const blocker = (code: string): string | undefined => blockers.find((it) => it.code === code)?.reason;
  const repair = facts.tasks.get(landing.repair?.id ?? "");
  if (repair && repair.state !== "archived" && (blocker("agent_busy") || !repair.pr)) {
    return { waiting: `${repair.desig} is repairing it.` };
  }
  const [conflict, red] = [blocker("conflict"), blocker("checks_failed")];
  if (conflict) return { waiting: `${conflict} Resolve that on ${epic.branch}.`, needsYou: true };
  if (red) return redStand(epic, landing, found, red, now);

  const migration = files.find((file) => MIGRATION_FILE.test(file));
  const mayLand = facts.policy.landsUnattended && !migration && blockers.length === 0;
  if (blocker("behind") || (mayLand && !isLevel)) {
    const waiting = `It is being brought up to date with ${pr.baseRefName}.`;
    if (landing.updated.includes(pr.headRefOid)) return { waiting };
    if (landing.updated.length < MAX_UPDATES) return { step: { act: "update", epic }, waiting };
    return { waiting: `It is behind ${pr.baseRefName} again, after ${MAX_UPDATES} updates.`, needsYou: true };
  }
  if (mayLand) return { step: { act: "land", epic }, waiting: "It is being merged." };
  const other = blockers.find(({ code }) => !FOR_A_PERSON.has(code));
  if (other) return { waiting: other.reason };
  const why = migration ? `It has a migration, ${migration}.` : (blockers[0]?.reason ?? "It is ready.");
  return { waiting: `${why} It is yours to land.`, needsYou: true, isReady: true };
}

function redStand(epic: EpicRecord, { reruns, repair }: Landing, found: LandingFacts, red: string, now: number): Stand {
  const ofHead = reruns?.head === found.pr.headRefOid ? reruns : null;
  const waiting = `${red} It is being run again.`;
  // The forge goes on showing the old jobs for a moment.
  if (ofHead?.checks === checkIds(found) && now < ofHead.at + REST_MS)
    return { step: wait(ofHead.at + REST_MS), waiting };
  if ((ofHead?.count ?? 0) < MAX_RERUNS) return { step: { act: "rerun", epic }, waiting };
  if (!repair?.isTried) return { step: { act: "repair", epic }, waiting: `${red} A repair is being started.` };
  return { waiting: `${red} Its one repair session did not mend that.`, needsYou: true };
}

export function checkIds({ failing }: LandingFacts): string {
  return failing.map(({ id }) => id).join(" ");
}

/** After a forge that can run nothing again. */
export const NO_MORE_RERUNS = { count: MAX_RERUNS, at: 0 };

export function landingSteps(facts: Facts, epic: EpicRecord, now: number): Step[] {
  const { landing } = epic;
  if (!landing) return [];
  const { step, waiting, needsYou, isReady } = standOf(facts, epic, landing, now);
  const steps = step ? [step] : [];
  if (!waiting) return steps;
  const overdueAt = landing.completedAt + OVERDUE_MS;
  // One that is stuck for any other cause, such as a check that never reports, is told of once.
  const reminds = isReady || (!needsYou && landing.told === null);
  const isLate = reminds && now >= overdueAt;
  const reason = isLate ? `It was finished hours ago. ${waiting}` : waiting;
  if ((needsYou || isLate) && reason !== landing.told) return [...steps, { act: "notify", epic, reason }];
  return reminds ? [...steps, wait(overdueAt)] : steps;
}

export function completedOf(
  repoPath: string,
  facts: Facts,
  epic: EpicRecord | undefined,
  now: number,
): CompletedEpic | null {
  if (!epic?.landing) return null;
  const { completedAt, state, pr } = epic.landing;
  const { step, waiting, needsYou = false, isReady = false } = standOf(facts, epic, epic.landing, now);
  const trouble = step && step.act !== "wait" ? facts.troubles.get(keyOf(step)) : undefined;
  return {
    repoPath,
    parentIssueNumber: epic.parent,
    parentTitle: epic.title,
    completedAt,
    landingState: state,
    landingPrNumber: pr?.number ?? null,
    landingPrUrl: pr?.url ?? null,
    waiting: trouble?.reason ?? waiting,
    needsYou,
    overdue: isReady && now >= completedAt + OVERDUE_MS,
  };
}

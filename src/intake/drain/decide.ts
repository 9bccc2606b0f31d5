// The next step of one repository's intake. Pure: the driver carries it out, and asks again.
import { integrationBlocker } from "../epics/children";
import { landingSteps, runSteps } from "../epics/decide";
import { type Claim, changeClaim, dropClaim, type Facts, keyOf, note, REST_MS, runningEpic } from "./facts";
import { type Step, wait } from "./facts";
import { standing } from "./standing";

/** How often the forge is asked for new work while the drain is on. A webhook brings it sooner. */
const POLL_MS = 60_000;
/** What only the person who merges can deal with, so that the agent has nothing left to do. */
const FOR_THE_MERGER = new Set(["no_ci", "behind", "protection_blocked", "manual_steps", "stacked"]);

/** The first deed that is not resting after a failure; else a wait until the earliest time that anything names. */
export function decide(facts: Facts, now: number): Step {
  const { record, troubles } = facts;
  const ofClaims = record.claims.flatMap((claim) => claimSteps(facts, claim, now));
  // Tidying up on the forge comes after the next start, which a freed slot is waiting for.
  const isTidying = ({ act }: Step): boolean => act === "finish" || act === "release" || act === "read-pr";
  const steps = [
    ...ofClaims.filter((step) => !isTidying(step)),
    ...readSteps(facts, now),
    ...runSteps(facts, now),
    ...startSteps(facts, now),
    ...ofClaims.filter(isTidying),
    ...Object.values(record.epics).flatMap((epic) => landingSteps(facts, epic, now)),
  ];
  const deed = steps.find((step) => step.act !== "wait" && (troubles.get(keyOf(step))?.until ?? 0) <= now);
  const waits = [
    ...steps.filter((step) => step.act === "wait"),
    ...troubles.values(),
    ...Object.values(record.resting),
  ];
  return deed ?? wait(Math.min(...waits.map(({ until }) => until).filter((until) => until > now)));
}

function readSteps({ record, policy, queue, epic: reading }: Facts, now: number): Step[] {
  const epic = runningEpic(record);
  if (!epic && !policy.enabled) return [];
  const dueAt = ((epic ? reading : queue)?.at ?? -Infinity) + POLL_MS;
  if (now < dueAt) return [wait(dueAt)];
  return [epic ? { act: "read-epic", epic } : { act: "read-queue" }];
}

function startSteps(facts: Facts, now: number): Step[] {
  const { next, epicParent } = standing(facts, now);
  return next === null ? [] : [{ act: "start", issue: next, epicParent }];
}

function claimSteps(facts: Facts, claim: Claim, now: number): Step[] {
  const { record, tasks, policy } = facts;
  const { issue, epicParent } = claim;
  const task = tasks.get(claim.id);
  if (claim.stage === "asked") {
    if (task) return [{ act: "label", claim }];
    return [now >= claim.at + REST_MS ? note(dropClaim(claim)) : wait(claim.at + REST_MS)];
  }
  if (claim.stage === "labelling" || claim.stage === "starting") {
    if (task) return [note(changeClaim(claim, { stage: "claimed" }))];
    const running = runningEpic(record)?.parent ?? null;
    const isWanted = epicParent === running && (running !== null || policy.enabled);
    return [isWanted ? { act: "start", issue, epicParent, claim } : { act: "release", claim }];
  }

  const pr = claim.stage === "left" ? claim.pr : task?.pr;
  const epic = record.epics[epicParent ?? 0];
  const isIntegrated = pr?.state === "merged" && pr.baseRefName === epic?.branch;
  if (isIntegrated && !(issue in epic.integrated)) {
    return [note(({ epics }) => void Object.assign(epics[epic.parent]?.integrated ?? {}, { [issue]: pr.number }))];
  }
  if (claim.stage === "left") {
    // An integrated child keeps its label until the epic lands.
    if (isIntegrated) return [note(dropClaim(claim))];
    if (pr?.state !== "open") return [{ act: pr?.state === "merged" ? "finish" : "release", claim }];
    return [now >= claim.at + REST_MS ? { act: "read-pr", claim } : wait(claim.at + REST_MS)];
  }
  if (!task || task.state === "archived")
    return [note(changeClaim(claim, { stage: "left", pr: pr ?? undefined, at: now }))];
  if (pr?.state !== "open") return [];
  if (claim.linkedPr !== pr.number) return [{ act: "link", claim }];
  if (epic) return integrationBlocker(claim, facts) === null ? [{ act: "integrate", claim }] : [];
  const isDone = task.blockers.every(({ code }) => FOR_THE_MERGER.has(code));
  return claim.auto && policy.enabled && !task.isFullAuto && isDone ? [{ act: "retire", claim }] : [];
}

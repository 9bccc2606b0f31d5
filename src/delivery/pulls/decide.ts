// The next step for one session's pull request. Pure: the driver carries it out, and asks again.
import { fenceUntrusted } from "../../base/text";
import type { PullRequest } from "../../forge/types";
import { remember } from "../../pr/engine/memory";
import { autopilotStep, spendStep } from "../autopilot/decide";
import { addressStep, publishStep, reviewStep, settleReview } from "../critic/decide";
import { blockers, isSignedOff } from "./blockers";
import { checksCleared, checksOver, silenceEnd } from "./checks";
import { handBack, isEngaged, isUnattended, type PullFacts, type Step, steer, wait, whyNotSteer } from "./facts";
import { withManualSteps } from "./manual-steps";
import { MAX_REBASES, shepherdStep, stallStep } from "./shepherd";

const BASE_NOTICE_GAP_MS = 30 * 60_000;

/** Of the steps that apply, the first deed; else the first wait, with the earliest time that any of them names. */
export function decide(facts: PullFacts, now: number): Step {
  const steps = [receiptStep(facts), ...stepsOf(facts, now)].filter((step) => step !== null);
  const deed = steps.find(({ act }) => act !== "wait");
  if (deed) return deed;
  const waits = steps.filter((step) => step.act === "wait");
  const until = Math.min(...waits.map((step) => step.until ?? Infinity));
  const first = waits.find(({ hold }) => hold) ?? waits[0] ?? wait("There is no pull request yet.");
  return { ...first, until: until === Infinity ? undefined : until };
}

function stepsOf(facts: PullFacts, now: number): (Step | null)[] {
  const { pr, record, stale } = facts;
  if (!record.pr) return [autopilotStep(facts), baseStep(facts, now)];
  if (stale) return [wait(stale.reason)];
  if (!pr) return [wait("The pull request is being read.")];
  if (pr.state === "CLOSED") return [record.review && { act: "cancel-review" }, wait("The pull request was closed.")];
  if (pr.state === "MERGED") return [settleReview(facts, now), publishStep(facts), finishStep(facts, pr)];
  if (!facts.survey) return [wait("The pull request is being read.")];

  const unattended = isUnattended(facts);
  return [
    manualStepsStep(facts, pr),
    settleReview(facts, now),
    pushStep(facts, pr),
    unattended ? addressStep(facts, pr) : null,
    unattended ? stallStep(facts, pr, now) : null,
    unattended ? shepherdStep(facts, pr, now) : null,
    publishStep(facts),
    updateStep(facts, pr),
    signoffStep(facts, pr, now),
    baseStep(facts, now),
    reviewStep(facts, pr, now),
    lastWait(facts, pr, now),
  ];
}

function lastWait(facts: PullFacts, pr: PullRequest, now: number): Step {
  const found = blockers(facts);
  const plain = wait(found[0]?.reason ?? facts.claim?.reason ?? "It is ready to merge.");
  const until = silenceEnd(facts, pr);
  if (until === null) return plain;
  if (now < until) return { ...plain, until };
  if (!facts.session || found.some(({ code }) => code !== "checks_pending")) return plain;
  const reason = `No check has run on #${pr.number}. Start one, or merge it by hand.`;
  return { ...wait(reason), hold: { code: "pr-escalated", params: { pr: pr.number, reason } } };
}

/** The steer that the operator has asked for, which no budget or earlier sending holds back. */
export function requestedWork(known: PullFacts, now: number): Extract<Step, { act: "note" | "wait" }> {
  const { pr, session, record, stale } = known;
  if (pr?.state !== "OPEN" || !session || stale) return wait(stale?.reason ?? "There is no open pull request.");
  const facts = {
    ...known,
    session: { ...session, autopilotStepCount: 0, autoMergeRebaseCount: 0 },
    record: { ...record, work: null, addressed: null, addressRound: 0 },
  };
  const step = addressStep(facts, pr) ?? shepherdStep(facts, pr, now);
  return step?.act === "note" || step?.act === "wait" ? step : wait("There is nothing for the agent to do.");
}

function receiptStep({ record, steerState }: PullFacts): Step | null {
  const { sending } = record;
  if (!sending || steerState === "waiting") return null;
  if (steerState === null) return { act: "send" };
  if (steerState === "received") {
    const memory = remember(record.memory, sending.shown ?? {});
    return { act: "note", session: sending.session, record: { ...sending.record, memory, sending: null } };
  }
  if (sending.source === "base") return { act: "note", record: { ...sending.record, sending: null } };
  return handBack("A steer was cancelled, or did not reach the agent.", { sending: null });
}

function manualStepsStep({ session }: PullFacts, pr: PullRequest): Step | null {
  const steps = session && withManualSteps(session, pr.body);
  return steps && !Bun.deepEquals(steps.manualSteps, session.manualSteps) ? { act: "note", session: steps } : null;
}

/** An agent that forgot to publish its fix would otherwise be sent the same failure again. */
function pushStep(facts: PullFacts, pr: PullRequest): Step | null {
  const { work, record, policy } = facts;
  if (!policy.autopilot || !work?.commits.length || whyNotSteer(facts)) return null;
  if (work.branch !== pr.headRefName) {
    return handBack(`The agent has moved to ${work.branch}, but #${pr.number} is of ${pr.headRefName}.`);
  }
  const mayPush = work.hasHead || record.ownHead === pr.headRefOid;
  if (mayPush) return record.pushed === work.commit ? null : { act: "push" };
  const text = `Your pull request #${pr.number} has commits that your branch lacks, so yours cannot be published. Fetch your branch from the remote, merge it, and call pr_open.`;
  return spendStep(facts, { source: "pr", text });
}

/** Being behind is no reason to wake an agent. */
function updateStep(facts: PullFacts, pr: PullRequest): Step | null {
  const { session, policy, record, claim, work } = facts;
  if (!session || !policy.autopilot || claim || pr.mergeStateStatus !== "BEHIND" || whyNotSteer(facts)) return null;
  if (record.updated === pr.headRefOid || work?.commits.length !== 0) return null;
  if (!checksCleared(facts, pr)) return null;
  if (session.autoMergeRebaseCount < MAX_REBASES) return { act: "update-branch" };
  return handBack(`#${pr.number} is behind its base again, after ${MAX_REBASES} updates.`);
}

function signoffStep(facts: PullFacts, pr: PullRequest, now: number): Step | null {
  if (!facts.session || !facts.policy.draftMode || !pr.isDraft || !isSignedOff(facts, pr)) return null;
  return checksOver(facts, pr, now) ? { act: "mark-ready" } : null;
}

/** Whether the session is to be told that its base has moved. With autopilot, only a real conflict wakes an agent. */
export function wantsBaseNotice(facts: PullFacts, now: number): boolean {
  const { session, record, policy, claim } = facts;
  if (!session?.stop || session.asking || session.autopilotComplete || claim || whyNotSteer(facts)) return false;
  if (record.pr && (record.pr.state !== "open" || policy.autopilot)) return false;
  return now >= (record.baseNotice?.at ?? -Infinity) + BASE_NOTICE_GAP_MS;
}

function baseStep(facts: PullFacts, now: number): Step | null {
  const { baseMove, record, session } = facts;
  if (!baseMove || baseMove.tip === record.baseNotice?.tip || !wantsBaseNotice(facts, now)) return null;
  const base = JSON.stringify(session?.baseBranch);
  const text = [
    `Your base branch, ${base}, has commits that your branch lacks. The newest:`,
    fenceUntrusted("commit subjects", baseMove.commits.join("\n")),
    "If they affect your work, fetch the base and rebase onto it. If not, change nothing and say so in one line.",
  ].join("\n\n");
  return steer(facts, { source: "base", text, record: { baseNotice: { tip: baseMove.tip, at: now } } });
}

/** The forge has confirmed the merge. Work that it did not take stays where it is. */
function finishStep({ session, record, work }: PullFacts, pr: PullRequest): Step {
  if (record.review) return wait("It is merged, and the critic is still reading it.");
  if (!session || record.finished) return wait("It is merged.");
  if (isEngaged(session) || !work) {
    return wait("It is merged. The session is archived once its agent rests.");
  }
  if (work.commits.length === 0 && !work.dirty) return { act: "archive" };
  const left = work.commits.length > 0 ? `these commits: ${work.commits.join("; ")}` : "the uncommitted changes";
  const reason = `#${pr.number} was merged without ${left}. Open another pull request, or archive the session.`;
  return { ...wait(reason), hold: { code: "pr-escalated", params: { pr: pr.number, reason } } };
}

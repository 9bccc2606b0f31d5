// What autopilot does when an agent that has no pull request yet comes to rest. Pure.
import { truncate } from "../../base/text";
import { handBack, type PullFacts, type Sending, type Step, steer, wait, whyNotSteer } from "../pulls/facts";

/** Renewed when a PR opens or the operator answers. */
const MAX_STEERS = 10;

const STEERS = {
  proceed:
    "Go on with the task as given. Nobody is watching, so use your own judgement, and stop only for what needs a person.",
  deliver:
    "Verify your work by running the project's checks. Then commit it, and open the pull request with the pr_open tool.",
  challenge:
    "You report the task as complete, but there is no change and no pull request. If it needs a change, make it and call pr_open. If not, say exactly why.",
};

/** A steer that counts against the budget, or the hand-back once that is spent. */
export function spendStep(facts: PullFacts, sending: Omit<Sending, "key">): Step {
  const spent = facts.session?.autopilotStepCount ?? 0;
  if (spent >= MAX_STEERS) return handBack(`The agent has been steered ${MAX_STEERS} times, and is still not done.`);
  return steer(facts, { ...sending, session: { ...sending.session, autopilotStepCount: spent + 1 } });
}

export function stopJobKey(id: string, stop: string): string {
  return `${id}:${stop}`;
}

/** Whether autopilot has yet to deal with the agent's last stop, which until then is nobody else's business. */
export function isDeciding(facts: PullFacts): boolean {
  const { session, policy, record } = facts;
  if (!session || !policy.autopilot || record.pr || session.autopilotComplete) return false;
  return session.stop !== null && session.stop !== record.stopHandled && whyNotSteer(facts) === null;
}

export function autopilotStep(facts: PullFacts): Step | null {
  const { session, policy, record, work, stopJob: job } = facts;
  if (!session || !policy.autopilot) return null;
  if (session.autopilotComplete) return wait("The task is complete.");
  const obstacle = whyNotSteer(facts);
  if (obstacle) return wait(obstacle);
  if (session.stop === null || session.stop === record.stopHandled || !work)
    return wait("Waiting for the agent's next turn.");

  const handled = { stopHandled: session.stop };
  const said = session.lastMessage?.trim();
  if (!said) return handBack("The agent stopped without a word.", handled);
  if (!job) return { act: "classify" };
  if (job.state === "failed") return handBack(`Autopilot could not read the stop: ${job.failure.message}`, handled);
  if (job.state !== "done") return wait("Autopilot is reading the agent's last message.");

  const { kind } = job.result;
  const summary = job.result.summary || truncate(said, 500);
  const send = (text: string, more = {}): Step =>
    spendStep(facts, { source: "autopilot", text, record: { ...handled, ...more } });
  if (kind === "question" || kind === "unknown") return handBack(summary, handled);
  if (kind === "gate") return send(STEERS.proceed);
  const hasChanges = work.commits.length > 0 || work.dirty;
  // Changes that nobody delivers would be lost from sight, whatever the classifier calls the stop.
  if (!session.research && (kind === "finished" || hasChanges)) {
    const needsNoAgent = facts.capabilities?.sharesRepository && work.commits.length > 0 && !work.dirty;
    return needsNoAgent ? { act: "open-pr" } : send(STEERS.deliver);
  }
  if (session.drained && !session.research) {
    if (!record.challenged) return send(STEERS.challenge, { challenged: true });
    return handBack(`The agent finds nothing to change: ${summary}`, handled);
  }
  const complete = { autopilotComplete: true, autopilotQuestion: summary };
  return { act: "note", session: complete, record: handled, tell: `The task is complete: ${summary}` };
}

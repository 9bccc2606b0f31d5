// From a queued issue to its session. Each stage is stored before it is done, so a restart carries on from there.
import { errorMessage, Fault } from "../../base/errors";
import { isForgeFault } from "../../forge/faults";
import { hasLabel } from "../../forge/issues/references";
import type { History } from "../../forge/issues/types";
import { issueTask } from "../issues/task";
import type { Desk } from "./desk";
import { ACTIVE_LABEL, type Claim, changeClaim, type Deed, dropClaim, REST_MS } from "./facts";
import type { IssueForge } from "./ports";
import { distrust } from "./trust";

/** A label that came this long after our claim is another server's. It covers a slow request and clocks that differ. */
const OWN_LABEL_MS = 2 * 60_000;

type Start = Extract<Deed, { act: "start" }>;

export async function start(desk: Desk, step: Start): Promise<void> {
  const { ports, repoPath } = desk;
  const { issue: number, epicParent } = step;
  for (const gate of ports.gates) {
    const reason = await gate({ repoPath, issue: number });
    if (reason) throw new Fault(409, "start_delayed", reason);
  }
  const forge = await ports.forge(repoPath);
  const history = await forge.issues.history(number).catch((error: unknown) => {
    if (isForgeFault(error, "forge_not_found")) return null;
    throw error;
  });
  if (history && isAnothers(history, step.claim)) {
    if (step.claim) await desk.update(dropClaim(step.claim));
    return passOver(desk, number, "Another server has claimed it.");
  }
  const refusal = history ? await whyNot(desk, forge, step, history) : "It is gone.";
  if (refusal || !history) return passOver(desk, number, refusal ?? "");

  const at = ports.clock.now();
  const claim: Claim = step.claim ?? {
    id: crypto.randomUUID(),
    issue: number,
    stage: "labelling",
    auto: true,
    epicParent,
    at,
  };
  if (!step.claim && !(await storeClaim(desk, claim))) return;
  if (claim.stage === "labelling") await desk.update(changeClaim(claim, { at }));
  await forge.issues.addLabel(number, ACTIVE_LABEL);
  await desk.update(changeClaim(claim, { stage: "starting" }));

  const { run, epics } = desk.record;
  const epic = epics[epicParent ?? 0];
  const { agentProvider, model, effort } = (epic && run) ?? {};
  const request = {
    ...issueTask(repoPath, history.issue),
    agentProvider: agentProvider ?? undefined,
    model: model ?? undefined,
    effort: effort ?? undefined,
    baseBranch: epic?.branch,
    sandboxProfile: "autonomous" as const,
    // The drain has a ceiling of its own.
    force: true,
  };
  const facts = { auto: true, issueNumber: number, epicParent, ...(epic && { autoMergeEnabled: false }) };
  await ports.admit(request, { id: claim.id, facts }).catch(async (error: unknown) => {
    await passOver(desk, number, `Its start failed: ${errorMessage(error)}`);
    throw error;
  });
}

function isAnothers({ issue, labelledAt }: History, claim: Claim | undefined): boolean {
  if (!hasLabel(issue, ACTIVE_LABEL) || claim?.stage === "starting") return false;
  return !claim || (labelledAt.get(ACTIVE_LABEL) ?? 0) > claim.at + OWN_LABEL_MS;
}

/** Judged on a read of this moment, whose text is also what the agent gets. */
async function whyNot(desk: Desk, forge: IssueForge, { epicParent }: Start, history: History): Promise<string | null> {
  const { issue, labelledAt } = history;
  const { policy, record } = desk.facts();
  const epic = record.epics[epicParent ?? 0];
  if (!issue.isOpen) return "It is closed.";
  if (epic && !epic.children.includes(issue.number)) return "It is not one of the epic's accepted children.";
  if (!epic) {
    if (!hasLabel(issue, policy.label)) return "Its label was taken off.";
    const blocker = (await forge.issues.blockers(issue)).find(({ isOpen }) => isOpen);
    if (blocker) return `It is blocked by ${blocker.foreignRepo ?? ""}#${blocker.number}.`;
  }
  const vouchedAt = epic?.startedAt ?? labelledAt.get(policy.label.toLowerCase()) ?? 0;
  const reason = await distrust(forge, history, { vouchedAt, trustsAuthors: policy.trustsAuthors });
  if (reason && !record.distrusted.includes(issue.number)) {
    await desk.update(({ distrusted }) => void distrusted.push(issue.number));
    desk.ports.events.publish("repo:untrusted-author", { repoPath: desk.repoPath, issue: issue.number });
  }
  return reason;
}

/** False if a person has started the issue meanwhile. */
async function storeClaim(desk: Desk, claim: Claim): Promise<boolean> {
  await desk.update(({ claims, run }) => {
    if (claims.some(({ issue }) => issue === claim.issue)) return;
    claims.push(claim);
    if (run && claim.epicParent !== null) run.approved = false;
  });
  return desk.record.claims.some(({ id }) => id === claim.id);
}

/** A claim that is left with no pull request is released by a later step. */
function passOver(desk: Desk, issue: number, reason: string): Promise<void> {
  return desk.update((record) => {
    record.resting[issue] = { until: desk.ports.clock.now() + REST_MS, reason };
    for (const unstarted of record.claims) {
      if (unstarted.issue === issue && ["labelling", "starting"].includes(unstarted.stage)) unstarted.stage = "left";
    }
  });
}

import { hasLabel } from "../../forge/issues/references";
import type { Issue } from "../../forge/issues/types";
import { ACTIVE_LABEL, type Claim, type Facts, keyOf } from "../drain/facts";
import type { EpicReading } from "./read";
import type { EpicChild } from "./wire";

export type Progress = Pick<Facts, "record" | "tasks" | "troubles">;

/** The children in their order, each with its state. */
export function childrenOf(reading: EpicReading, progress: Progress, now: number): EpicChild[] {
  const { record, tasks } = progress;
  const { integrated = {} } = record.epics[reading.parent.number] ?? {};
  const isMerged = (number: number): boolean => number in integrated || !reading.issues.get(number)?.isOpen;
  return reading.children.map(({ number, blockedBy }, order) => {
    const issue = reading.issues.get(number) as Issue;
    const claim = record.claims.findLast((it) => it.issue === number);
    const task = claim && tasks.get(claim.id);
    const pr = task?.pr ?? claim?.pr;
    const claimed = claim !== undefined || hasLabel(issue, ACTIVE_LABEL);
    let state: EpicChild["state"] = blockedBy.every(isMerged) ? "ready" : "blocked";
    if (claimed) state = claim && !pr ? "running" : "in-review";
    if (isMerged(number)) state = "merged";

    const rest = record.resting[number];
    let waiting = state === "ready" && rest && rest.until > now ? rest.reason : null;
    if (state === "in-review")
      waiting = claim ? whyUnmerged(claim, progress) : `Someone else has labelled it ${ACTIVE_LABEL}.`;
    return {
      number,
      title: issue.title,
      url: issue.url,
      body: issue.body,
      order,
      blockedBy,
      state,
      sessionId: claim && task && task.state !== "held" ? claim.id : null,
      prNumber: integrated[number] ?? pr?.number ?? null,
      issueClosed: !issue.isOpen,
      integrationMerged: number in integrated,
      claimed,
      waiting,
    };
  });
}

function whyUnmerged(claim: Claim, progress: Progress): string | null {
  const failure = progress.troubles.get(keyOf({ act: "integrate", claim }));
  return integrationBlocker(claim, progress) ?? failure?.reason ?? null;
}

/** Null when the child's pull request is to be merged into the epic's branch now. */
export function integrationBlocker({ id, epicParent }: Claim, { record, tasks }: Progress): string | null {
  const [task, epic] = [tasks.get(id), record.epics[epicParent ?? 0]];
  if (!epic) return "It was started outside the epic, so it is yours to merge.";
  if (task?.state !== "active") return "Its session is archived, so its pull request is yours to merge.";
  if (!task.pr) return "It has no pull request yet.";
  if (task.pr.baseRefName !== epic.branch)
    return `#${task.pr.number} is aimed at ${task.pr.baseRefName}. Aim it at ${epic.branch}.`;
  if (record.run?.parentIssueNumber !== epic.parent || record.run.status === "idle") return "The epic is stopped.";
  return task.blockers[0]?.reason ?? null;
}

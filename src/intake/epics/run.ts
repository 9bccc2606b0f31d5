// Starting, pausing and stopping an epic.
import { Fault } from "../../base/errors";
import { slug } from "../../herd/sessions/names";
import type { RepoRecord } from "../drain/facts";
import type { EpicReading } from "./read";
import type { EpicRun, RunChange } from "./wire";

/** A repository has one run, so any other epic's is idle. */
export function runOf({ run }: RepoRecord, repoPath: string, parent: number): EpicRun {
  if (run?.parentIssueNumber === parent) return run;
  const choice = { agentProvider: null, model: null, effort: null };
  return { repoPath, parentIssueNumber: parent, status: "idle", mode: "auto", approved: false, ...choice };
}

export function changeRun(
  record: RepoRecord,
  repoPath: string,
  reading: EpicReading,
  change: RunChange,
  now: number,
): void {
  const { number: parent, title, isOpen } = reading.parent;
  const other = record.run;
  if (other && other.parentIssueNumber !== parent && other.status !== "idle") {
    const message = `The epic #${other.parentIssueNumber} is ${other.status}, and a repository runs one at a time. Stop it first.`;
    throw new Fault(409, "epic_running", message);
  }
  const before = runOf(record, repoPath, parent);
  // One agent's model names mean nothing to another.
  const switches = change.agentProvider !== undefined && change.agentProvider !== before.agentProvider;
  record.run = { ...before, ...(switches && { model: null, effort: null }), ...change };
  if (record.run.status === "idle" || record.run.mode === "auto") record.run.approved = false;
  if (change.status !== "running") return;

  if (!isOpen) throw new Fault(409, "epic_closed", `#${parent} is closed. Reopen it first.`);
  const children = reading.children.map(({ number }) => number);
  if (children.length === 0)
    throw new Fault(400, "not_an_epic", `#${parent} has no children. ${reading.warnings.join(" ")}`);
  const known = record.epics[parent];
  // What was merged into a branch that has landed must not count for a child that was reopened since.
  const landed = known?.landing?.state === "merged" ? known.landing.pr : null;
  const branch = [`epic/${parent}`, slug(title), landed && `after-${landed.number}`].filter(Boolean).join("-");
  const fresh = { parent, branch, hasBranch: false, integrated: {} };
  record.epics[parent] = {
    ...(known && known.landing?.state !== "merged" ? known : fresh),
    title,
    children,
    startedAt: now,
    landing: null,
  };
  for (const child of children) delete record.resting[child];
}

// Every merge: pinned to the head that was judged, and confirmed by the forge before anything is cleaned up.
import { errorMessage, Fault } from "../../base/errors";
import { log } from "../../base/log";
import { assertHead } from "../../forge/connection";
import { isForgeFault } from "../../forge/faults";
import type { Forge, MergeOutcome, PrHeader, PullRequest } from "../../forge/types";
import { blockers } from "./blockers";
import { isConflicting } from "./checks";
import type { PullDriver } from "./driver";
import type { Entry } from "./entry";
import { connect, observe } from "./observe";
import { mergeGate, requireConfirmation } from "./takeover";
import type { MergeOptions } from "./wire";

export interface MergeOrder extends Partial<MergeOptions> {
  /** An unattended merge is refused with `merge_blocked` while a fresh read shows any blocker. A person's is gated by `[roles]`. */
  by: "operator" | "automation";
}

/** The clean-up follows in the session's next pass, once the forge reports the merge. */
export async function mergeEntry(entry: Entry, order: MergeOrder): Promise<MergeOutcome> {
  const forge = await connect(entry);
  // A PR that was opened outside may not have been noticed yet.
  if (!entry.record.pr) await observe(Object.assign(entry, { lookedAt: null }));
  const seenHead = entry.record.pr?.headSha;
  await entry.reread(forge);
  await observe(entry);
  const facts = entry.facts();
  const { pr } = facts;
  if (!pr) throw new Fault(409, "pr_not_found", "The session has no pull request. `shepherd pr` opens one.");
  requireOpen(pr);
  if (order.by === "operator") {
    const { roles } = facts.survey ?? (await entry.ports.git.survey(entry.repoPath, forge, pr));
    requireConfirmation(pr, mergeGate(pr, roles), order.confirm);
  }
  const headSha = order.headSha ?? (order.confirm ? pr.headRefOid : seenHead);
  if (headSha !== pr.headRefOid) {
    const message = `The head of #${pr.number} has just moved to ${pr.headRefOid.slice(0, 8)}. Look at it, then merge again.`;
    throw new Fault(409, "forge_head_moved", message);
  }
  const found = order.by === "automation" ? blockers(facts) : [];
  if (found[0]) throw new Fault(409, "merge_blocked", found[0].reason, { details: { blockers: found } });

  const merge = { headSha, deleteBranch: order.deleteBranch ?? true, error: null };
  await entry.apply({ record: { merge } });
  try {
    return await mergePinned(forge, pr, order);
  } catch (error) {
    // With no answer the merge may have happened, and the next read tells.
    const reason = errorMessage(error);
    await entry.apply({ record: { merge: { ...merge, error: reason } } });
    if (!isForgeFault(error, "forge_unavailable")) await entry.tell(`#${pr.number} was not merged: ${reason}`);
    throw error;
  } finally {
    await entry.reread(forge).catch(() => entry.ports.watcher.invalidate(forge, pr.number));
  }
}

export function requireOpen({ number, state }: PrHeader): void {
  if (state === "MERGED") throw new Fault(409, "pr_already_merged", `#${number} is already merged.`);
  if (state === "CLOSED") throw new Fault(409, "pr_already_closed", `#${number} is closed.`);
}

function mergePinned(forge: Forge, pr: PullRequest, { method }: Partial<MergeOptions>): Promise<MergeOutcome> {
  if (isConflicting(pr)) throw new Fault(409, "merge_conflict", `#${pr.number} conflicts with ${pr.baseRefName}.`);
  return forge.merge(pr, { headOid: pr.headRefOid, method, mode: usesQueue(pr) ? "queue" : "now" });
}

/** A queue that classic branch protection sets up is in no rule. */
export function usesQueue({ rules, queue }: PullRequest): boolean {
  return rules.requiresMergeQueue || queue.enabled;
}

/** The same by number. A PR that a session owns is merged through that session, which is then cleaned up too. */
export async function mergeByNumber(
  driver: PullDriver,
  repoPath: string,
  number: number,
  order: MergeOrder,
): Promise<MergeOutcome> {
  const owner = driver.ownerOf(repoPath, number);
  if (owner) return driver.merge(owner, order);
  const { git, watcher } = driver.ports;
  const forge = await driver.ports.forge(repoPath);
  const pr = await forge.readPr(number);
  requireOpen(pr);
  if (order.by === "operator") {
    requireConfirmation(pr, mergeGate(pr, (await git.survey(repoPath, forge, pr)).roles), order.confirm);
  }
  assertHead(pr, order.headSha ?? pr.headRefOid);
  const outcome = await mergePinned(forge, pr, order);
  watcher.invalidate(forge, number);
  if (outcome.state === "merged" && order.deleteBranch !== false) {
    await git
      .deleteBranch(repoPath, forge, pr)
      .catch((error: unknown) => log.warn(`Deleting ${pr.headRefName} failed`, error));
  }
  return outcome;
}

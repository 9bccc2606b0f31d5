// Merging by hand what is another person's to review or merge.
import { z } from "zod";
import { Fault } from "../../base/errors";
import type { PullRequest } from "../../forge/types";
import type { Survey } from "./facts";
import { reviewersWho } from "./feedback";
import { MergeGate } from "./wire";

const Confirm = MergeGate.extend({ headSha: z.string().min(1), baseRefName: z.string().nullable() }).partial({
  baseRefName: true,
  handoff: true,
  handoffWho: true,
  reviewBlockBy: true,
});

const same = (a?: string | null, b?: string | null): boolean => a?.toLowerCase() === b?.toLowerCase();

/** Null when the merge is the operator's own to make. */
export function mergeGate(pr: PullRequest, { reviewer, merger }: Survey["roles"]): MergeGate | null {
  const other = (login?: string): string | null => (login && !same(login, pr.viewer.login) ? login : null);
  const [otherReviewer, otherMerger] = [other(reviewer), other(merger)];
  const said = (state: Parameters<typeof reviewersWho>[0]): boolean =>
    reviewersWho(state, pr).some((login) => same(login, otherReviewer));
  const reviewBlockBy = otherReviewer && said("CHANGES_REQUESTED") ? otherReviewer : null;
  if (otherReviewer && !said("APPROVED")) return { handoff: "reviewer", handoffWho: otherReviewer, reviewBlockBy };
  return otherMerger ? { handoff: "merger", handoffWho: otherMerger, reviewBlockBy } : null;
}

export function requireConfirmation(pr: PullRequest, gate: MergeGate | null, given: unknown): void {
  const details = { gate, headSha: pr.headRefOid, baseRefName: pr.baseRefName };
  const confirm = Confirm.safeParse(given).data;
  if (!confirm) {
    if (!gate) return;
    const duty = gate.handoff === "reviewer" ? "review" : "merge";
    const message = `#${pr.number} is for ${gate.handoffWho} to ${duty}. Confirm that you take it over.`;
    throw new Fault(409, "merge_confirm_required", message, { details });
  }
  const differs = (confirmed: string | null | undefined, now: string | null): boolean =>
    now !== null && confirmed !== undefined && !same(confirmed, now);
  const changed =
    confirm.headSha !== pr.headRefOid ||
    (confirm.baseRefName != null && confirm.baseRefName !== pr.baseRefName) ||
    (gate && (differs(confirm.handoffWho, gate.handoffWho) || differs(confirm.reviewBlockBy, gate.reviewBlockBy)));
  if (!changed) return;
  const message = `The head, the base or who is responsible for #${pr.number} has changed. Look at it again.`;
  throw new Fault(409, "merge_confirm_stale", message, { details });
}

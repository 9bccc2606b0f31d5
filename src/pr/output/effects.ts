// The text form of what `apply` and the suggestion commands did.
import { stripControls } from "../../base/text";
import type { FilesResult, JournalResult, OperationResult, PatchesResult, ReviewResult } from "../api";
import { code, inline, instructionsSection, label, quote } from "./markdown";

function lists(all: Record<string, string[] | undefined>, { errors, rateLimit }: ReviewResult | FilesResult): string {
  const lines = [
    ...Object.entries(all).flatMap(([name, list = []]) =>
      list.length > 0 ? `${name} (${list.length}): ${list.map(code).join(", ")}` : [],
    ),
    ...errors.map((error) => `Error: ${inline(error, 1000)}`),
    ...(rateLimit
      ? [`Rate limited until ${new Date(rateLimit.resetAt * 1000).toISOString()}. Send the rest then.`]
      : []),
  ];
  return lines.join("\n") || "Nothing to do.";
}

export function reviewResultText(result: ReviewResult): string {
  const all = {
    "Replied to": result.repliedThreads,
    Resolved: result.resolvedThreads,
    Minimized: result.minimizedComments,
    Dismissed: result.dismissedReviews,
    "Minimized instead of dismissed": result.skippedDismissals,
    "Not replied to": result.unrepliedThreads,
    "Not resolved": result.unresolvedThreads,
    "Not minimized": result.unminimizedComments,
    "Not dismissed": result.undismissedReviews,
  };
  return lists(all, result);
}

export function filesResultText(result: FilesResult): string {
  const all = {
    "Marked as viewed": result.markedPaths,
    "Already viewed": result.alreadyViewedPaths,
    "Not in the PR": result.missingPaths,
    "Matched nothing": result.unmatchedSelectors,
    "Not marked": result.unmarkedPaths,
  };
  return lists(all, result);
}

export function journalResultText({ prNumber, mutated, dryRun, previewBody = "" }: JournalResult): string {
  if (!mutated) return `The journal of PR #${prNumber} already has this item.`;
  if (dryRun) return `Dry run. The body of PR #${prNumber} would become:\n\n${quote(previewBody)}`;
  return `Added to the journal of PR #${prNumber}.`;
}

export function operationText(operation: OperationResult): string {
  if (operation.type === "review_mutations") return reviewResultText(operation.result);
  return operation.type === "append_journal" ? journalResultText(operation.result) : filesResultText(operation.result);
}

export function patchesText({ pr, patches, postActionInstructions }: PatchesResult): string {
  const blocks = patches.map(
    ({ threadId, path, startLine, endLine, author, patch, commitMessage, commitBody }, index) => {
      const fence = "`".repeat((patch.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), 3));
      // A patch has to be exact, so carriage returns at the end of a line stay. Other control bytes are only in the JSON.
      const shown = patch.split("\r\n").map(stripControls).join("\r\n");
      return [
        `## Patch ${index + 1}: ${code(`threadId=${threadId}`)} — ${label(`${path}:${startLine}-${endLine}`)} (@${inline(author)})`,
        ...(shown === patch ? [] : ["This patch holds control characters. Take it from `--format=json`."]),
        `${fence}diff\n${shown}${fence}`,
        `Commit message:\n\n${quote(`${commitMessage}\n\n${commitBody}`)}`,
      ].join("\n\n");
    },
  );
  return [`# Suggestion patches for PR #${pr}`, ...blocks, ...instructionsSection(postActionInstructions)].join("\n\n");
}

// Which of a repository's issues could be started now, best first. Pure.
import { hasLabel } from "../../forge/issues/references";
import type { Issue, Listing } from "../../forge/issues/types";
import { ACTIVE_LABEL, PRIORITY_LABEL } from "../drain/facts";
import { childrenOf, type Progress } from "../epics/children";
import type { EpicReading } from "../epics/read";
import type { UpNextItem } from "./wire";

const KINDS: UpNextItem["kind"][] = ["epic", "bug", "feature"];
const BUG_LABEL = /^(?:type[/:] ?)?bug$/i;
const PARKED_LABEL = /^wont-?fix$|(?<![a-z])blocked/i;

export interface RepoIssues extends Pick<UpNextItem, "repoPath" | "repoSlug" | "repoLabel"> {
  listing: Listing;
  epics: EpicReading[];
}

export function byAge(a: UpNextItem, b: UpNextItem): number {
  return a.createdAt - b.createdAt || a.number - b.number;
}

export function rankIssues({ listing, epics, ...where }: RepoIssues, progress: Progress, now: number): UpNextItem[] {
  const claimed = new Set(
    progress.record.claims
      .filter(({ id, stage }) => stage !== "asked" || progress.tasks.has(id))
      .map(({ issue }) => issue),
  );
  const inEpics = new Set(epics.flatMap(({ parent, children }) => [parent, ...children].map(({ number }) => number)));
  const withPr = new Set(listing.issues.filter(({ hasOpenPr }) => hasOpenPr).map(({ number }) => number));
  const viewer = listing.viewer.toLowerCase();
  const isFree = (issue: Issue): boolean =>
    !claimed.has(issue.number) &&
    !withPr.has(issue.number) &&
    !hasLabel(issue, ACTIVE_LABEL) &&
    !issue.labels.some((label) => PARKED_LABEL.test(label));
  const isWanted = (issue: Issue): boolean =>
    isFree(issue) &&
    !issue.blockedBy?.some(({ isOpen }) => isOpen) &&
    issue.author.type !== "Bot" &&
    (issue.assignees.length === 0 || issue.assignees.some((login) => login.toLowerCase() === viewer));

  /** An epic's row is its next child, with the age and labels of `head`, the parent. */
  const row = ({ number, title, url }: Issue, head: Issue, kind: UpNextItem["kind"]): UpNextItem => ({
    ...where,
    number,
    title,
    url,
    kind,
    priority: hasLabel(head, PRIORITY_LABEL),
    createdAt: head.createdAt,
    labels: head.labels,
    ...(kind === "epic" && { epicParent: { number: head.number, title: head.title } }),
    issueRef: { number, url, title },
  });
  const ofEpics = epics.flatMap((epic) => {
    const ready = childrenOf(epic, progress, now).filter(({ state }) => state === "ready");
    const next = ready.flatMap(({ number }) => epic.issues.get(number) ?? []).find(isFree);
    return next && isWanted(epic.parent) ? row(next, epic.parent, "epic") : [];
  });
  const alone = listing.issues
    .filter((issue) => !inEpics.has(issue.number) && isWanted(issue))
    .map((issue) => row(issue, issue, issue.labels.some((label) => BUG_LABEL.test(label)) ? "bug" : "feature"));
  return [...ofEpics, ...alone].sort((a, b) => KINDS.indexOf(a.kind) - KINDS.indexOf(b.kind) || byAge(a, b));
}

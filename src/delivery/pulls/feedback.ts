// Whose words on a pull request may reach an agent that nobody is watching.
import type { Comment, PullRequest, Thread } from "../../forge/types";
import { defaultConfig } from "../../pr/config/defaults";
import { digest } from "../../pr/engine/memory";
import { newestRuns } from "./checks";
import type { PullFacts } from "./facts";
import type { Remark } from "./wire";

export const CRITIC_MARKER = "<!-- shepherd-critic -->";
export const AUTHOR_NOTE_MARKER = "<!-- shepherd-author-note -->";

const USUAL_BOTS = new Set(defaultConfig().botUsernames);

type Trust = Pick<PullFacts, "record" | "config" | "writers">;

export function remark({ id, author, body, url }: Comment): Remark {
  return { id, author: author.login, body, url, digest: digest([id, body]) };
}

/** A person can register a name from the built-in list, so those count only for an account that is a bot. */
function isConfiguredBot({ author }: Comment, { config }: Trust): boolean {
  const names = config.botUsernames.filter((name) => author.type === "Bot" || !USUAL_BOTS.has(name));
  return names.some((name) => name.toLowerCase().replace(/\[bot\]$/, "") === author.login.toLowerCase());
}

function isTrusted(comment: Comment, trust: Trust): boolean {
  return (
    comment.viewerDidAuthor ||
    isConfiguredBot(comment, trust) ||
    // An app may share its name with a person.
    (comment.author.type !== "Bot" && trust.writers.get(comment.author.login) === true) ||
    trust.record.feedback[remark(comment).digest] === "forwarded"
  );
}

function liveRemarks({ threads, comments, reviews }: PullRequest): Comment[] {
  const open = threads.filter(({ isResolved }) => !isResolved).flatMap((thread) => thread.comments);
  return [...open, ...comments, ...reviews].filter(({ isMinimized }) => !isMinimized);
}

/** Those whose access has to be asked for. */
export function authorsOf(pr: PullRequest): string[] {
  const people = liveRemarks(pr).filter(({ author, viewerDidAuthor }) => !viewerDidAuthor && author.type !== "Bot");
  return [...new Set(people.map(({ author }) => author.login))];
}

/**
 * Requests for changes that the agent is not shown and the operator has not judged. A token may be unable to ask who
 * has write access, so any of them may be a maintainer's.
 */
export function unjudgedObjections(pr: PullRequest, trust: Trust): PullRequest["reviews"] {
  return standingReviews("CHANGES_REQUESTED", pr).filter(
    (review) => !review.isMinimized && !isTrusted(review, trust) && !trust.record.feedback[remark(review).digest],
  );
}

/** What waits for the operator. Nobody's remark is listed before their access is known. */
export function withheld(pr: PullRequest, trust: Trust): Remark[] {
  const isKnown = ({ author }: Comment): boolean => author.type === "Bot" || trust.writers.has(author.login);
  const objections: Comment[] = unjudgedObjections(pr, trust);
  return liveRemarks(pr)
    .filter((comment) => comment.body.trim() || objections.includes(comment))
    .filter((comment) => isKnown(comment) && !isTrusted(comment, trust))
    .map(remark)
    .filter((item) => !trust.record.feedback[item.digest]);
}

export function authorNotes({ comments }: PullRequest): Comment[] {
  return comments.filter(({ viewerDidAuthor, body }) => viewerDidAuthor && body.startsWith(AUTHOR_NOTE_MARKER));
}

/** The PR as the engine is given it: trusted feedback that is still open, on which only a reply is owed. */
export function forAgent(pr: PullRequest, trust: Trust): PullRequest {
  const trusted = (comment: Comment): boolean => !comment.isMinimized && isTrusted(comment, trust);
  const isOurs = ({ viewerDidAuthor, body }: Comment): boolean =>
    viewerDidAuthor && [CRITIC_MARKER, AUTHOR_NOTE_MARKER].some((marker) => body.startsWith(marker));
  return {
    ...pr,
    viewer: { ...pr.viewer, canAdminister: false },
    checks: newestRuns(pr.checks),
    threads: pr.threads.flatMap((thread): Thread[] => {
      const [first, ...rest] = thread.comments.filter(trusted);
      return first && !thread.isResolved ? [{ ...thread, viewerCanResolve: false, comments: [first, ...rest] }] : [];
    }),
    comments: pr.comments.filter((comment) => trusted(comment) && !isOurs(comment)),
    reviews: pr.reviews.filter((review) => isTrusted(review, trust)),
  };
}

type Word = "APPROVED" | "CHANGES_REQUESTED";

function standingReviews(state: Word, { reviews }: PullRequest): PullRequest["reviews"] {
  const decisive = reviews.filter((review) => review.state !== "COMMENTED" && review.state !== "PENDING");
  const latest = new Map(decisive.map((review) => [review.author.login, review]));
  return [...latest.values()].filter((review) => review.state === state);
}

/** The logins whose latest word is this one. */
export function reviewersWho(state: Word, pr: PullRequest): string[] {
  return standingReviews(state, pr).map(({ author }) => author.login);
}

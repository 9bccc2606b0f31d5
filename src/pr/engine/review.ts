// Which threads, comments and reviews the agent must see, and what is owed on each.
import type { Author, Comment, PullRequest, Review, Thread } from "../../forge/types";
import type { ClassifyItem } from "../classify";
import type { PrConfig } from "../config/defaults";
import type { CommentItem, ReviewItem, ThreadItem } from "../result";
import { parseSuggestion } from "../suggestions/parse";
import type { Planned } from "./commands";
import type { Situation } from "./input";
import { digest } from "./memory";

/** Starts each reply that we post. */
export const REPLY_MARKER = "<!-- pr-shepherd -->";

/** Enough to recognise a bot's change request that was shown before. */
const REPEAT_LENGTH = 200;

interface Common {
  id: string;
  /** Of its text, for the seen marker. */
  digest: string;
  /** Never shown, or changed since. */
  fresh: boolean;
  /** A hidden item is here only for its plan. */
  hidden: boolean;
  plan: Planned[];
}

export type Entry = Common &
  (
    | { kind: "thread"; item: ThreadItem; attemptKey: string }
    | { kind: "comment"; item: CommentItem }
    | { kind: "summary" | "changeRequest" | "approval"; item: ReviewItem }
  );

export interface ReviewState {
  entries: Entry[];
  /** What a tick does itself, without the agent. Whatever of it is still undone at the decision is also planned. */
  chores: Planned[];
  /** Seen markers for what the rules hide. */
  suppressed: Record<string, string>;
  hasChangeRequest: boolean;
}

export function isHuman({ login, type }: Author, config: PrConfig): boolean {
  return type === "User" && !isListedBot(login, config);
}

function isListedBot(login: string, config: PrConfig): boolean {
  const bare = (name: string): string => name.toLowerCase().replace(/\[bot\]$/, "");
  return /\[bot\]/i.test(login) || config.botUsernames.some((name) => bare(name) === bare(login));
}

/** By its text alone, because the token may have been another when it was posted. */
function isOurs(comment: Comment | undefined): boolean {
  return comment?.body.startsWith(REPLY_MARKER) ?? false;
}

/** Leaves out our replies, which are no news. */
export function threadDigest(thread: Thread): string {
  return digest(thread.comments.filter((comment, index) => index === 0 || !isOurs(comment)).map(({ body }) => body));
}

function standingChangeRequests(reviews: Review[]): Review[] {
  const lapses = (later: Review, login: string): boolean =>
    later.author.login === login && (later.state === "APPROVED" || later.state === "DISMISSED");
  return reviews.filter(
    ({ state, author }, index) =>
      state === "CHANGES_REQUESTED" && !reviews.slice(index + 1).some((later) => lapses(later, author.login)),
  );
}

function summaries(pr: PullRequest): Review[] {
  return pr.reviews.filter(({ state, body }) => state === "COMMENTED" && body.trim() !== "");
}

/** What the classification rules are asked about. A thread that a person has joined is theirs too, and is left out. */
export function classifiable(pr: PullRequest, config: PrConfig): ClassifyItem[] {
  const item = (kind: ClassifyItem["kind"], source: Comment): ClassifyItem => {
    const { id, author, authorType, authorAssociation, body, url } = commentItem(source);
    return { kind, id, author, authorType, authorAssociation: authorAssociation ?? undefined, body, url };
  };
  const joined = ({ comments: [first, ...replies] }: Thread): boolean =>
    replies.some((it) => it.author.login !== first.author.login && isHuman(it.author, config) && !isOurs(it));
  return [
    ...pr.threads
      .filter((thread) => !joined(thread))
      .map(({ id, path, comments }) => ({ ...item("review-thread", comments[0]), id, path: path ?? undefined })),
    ...pr.comments.map((comment) => item("pr-comment", comment)),
    ...summaries(pr).map((review) => item("review-summary", review)),
    ...standingChangeRequests(pr.reviews).map((review) => item("changes-requested", review)),
  ];
}

function commentItem({ id, author, authorAssociation, body, url }: Comment): CommentItem {
  return { id, author: author.login, authorType: author.type, authorAssociation, body, url };
}

function threadItem(thread: Thread): ThreadItem {
  const { id, path, line, startLine, reviewId, comments } = thread;
  const [first] = comments;
  const lines = path && thread.side === "RIGHT" ? parseSuggestion(first.body) : null;
  return {
    ...commentItem(first),
    id,
    path,
    line,
    startLine,
    reviewId,
    viewerDidAuthor: first.viewerDidAuthor,
    comments: comments.map(commentItem),
    firstLookStatus:
      (thread.isOutdated && "outdated") ||
      (thread.isResolved && "resolved") ||
      (thread.isMinimized ? "minimized" : undefined),
    suggestion:
      lines && line !== null
        ? { startLine: startLine ?? line, endLine: line, lines, author: first.author.login }
        : undefined,
  };
}

function threadPlan(thread: Thread, marked: boolean, config: PrConfig): Planned[] {
  if (thread.isResolved) return [];
  const { id, comments } = thread;
  const policy = config.iterate.resolveOtherHumanThreads;
  const closes =
    !isHuman(comments[0].author, config) ||
    comments[0].viewerDidAuthor ||
    policy === "always" ||
    (policy === "outdated" && thread.isOutdated);
  const plan: Planned[] = !marked && thread.viewerCanReply ? [{ kind: "reply", id }] : [];
  if (closes && thread.viewerCanResolve && (marked || thread.viewerCanReply)) plan.push({ kind: "resolve", id });
  return plan;
}

export function reviewState({ pr, config, memory, verdicts }: Situation): ReviewState {
  const state: ReviewState = { entries: [], chores: [], suppressed: {}, hasChangeRequest: false };

  /**
   * Lays the rules' verdict over the usual plan. `tidy` is what `autoResolve` would do: nothing, or null when that
   * is wanted but not allowed.
   */
  const judge = (id: string, text: string, usual: Planned[], tidy: Planned[] | null): Common & { edited: boolean } => {
    const { suppress = false, autoResolve } = verdicts?.get(id) ?? {};
    const hidden = suppress && !(autoResolve && tidy === null);
    const plan = autoResolve && tidy?.length ? tidy : suppress ? [] : usual;
    const known = memory.seen[id];
    if (hidden && known !== text) state.suppressed[id] = text;
    if (hidden && config.actions.autoMinimizeSuppressed) state.chores.push(...plan);
    return {
      id,
      digest: text,
      fresh: !hidden && known !== text,
      edited: Boolean(known) && known !== text,
      hidden,
      plan,
    };
  };
  const add = (entry: Entry): void => {
    if (entry.fresh || entry.plan.length > 0) state.entries.push(entry);
  };
  const minimize = ({ id, author, isMinimized, viewerCanMinimize }: Comment): Planned[] | null => {
    if (isMinimized || isHuman(author, config)) return [];
    return viewerCanMinimize ? [{ kind: "minimize", id }] : null;
  };
  const minimizeByPolicy = (comment: Comment): Planned[] => {
    const policy = config.iterate.minimizeComments;
    const isBot = comment.author.type === "Bot" || isListedBot(comment.author.login, config);
    return policy === "all" || (policy === "bots" && isBot) ? (minimize(comment) ?? []) : [];
  };
  const shownAs = (comment: Comment, edited: boolean): CommentItem => ({
    ...commentItem(comment),
    edited,
    firstLookStatus: comment.isMinimized ? "minimized" : undefined,
  });

  for (const thread of pr.threads) {
    const { id, comments } = thread;
    const marked = isOurs(comments.at(-1));
    const resolve: Planned[] | null = thread.viewerCanResolve ? [{ kind: "resolve", id }] : null;
    const usual = threadPlan(thread, marked, config);
    const { edited, ...common } = judge(id, threadDigest(thread), usual, thread.isResolved ? [] : resolve);
    // A comment can slip in between the tick that showed a thread and the reply that resolved it.
    const settled = marked && !edited && (thread.isResolved || thread.isOutdated || thread.isMinimized);
    const attemptKey = digest(comments.map(({ body }) => body));
    add({
      ...common,
      fresh: common.fresh && !settled,
      kind: "thread",
      item: { ...threadItem(thread), edited },
      attemptKey,
    });
  }

  for (const comment of pr.comments.filter((it) => !(it.viewerDidAuthor && isOurs(it)))) {
    const { edited, ...common } = judge(comment.id, digest(comment.body), minimizeByPolicy(comment), minimize(comment));
    add({ ...common, kind: "comment", item: shownAs(comment, edited) });
  }

  for (const review of summaries(pr)) {
    const open = pr.threads.some((thread) => thread.reviewId === review.id && !thread.isResolved);
    const [usual, tidy] = open ? [[], []] : [minimizeByPolicy(review), minimize(review)];
    const { edited, ...common } = judge(review.id, digest(review.body), usual, tidy);
    if (!common.fresh && !common.hidden) state.chores.push(...common.plan);
    const item = { ...shownAs(review, edited), commitOid: review.commitOid };
    const plan = edited && !common.hidden ? [] : common.plan;
    add({ ...common, plan, hidden: !common.fresh, kind: "summary", item });
  }

  for (const review of standingChangeRequests(pr.reviews)) {
    const { id, commitOid } = review;
    const dismissible = !isHuman(review.author, config) && pr.viewer.canAdminister;
    const { edited, ...common } = judge(id, digest(review.body), dismissible ? [{ kind: "dismiss", id }] : [], []);
    state.hasChangeRequest ||= !common.hidden;
    const threads = pr.threads.filter((thread) => thread.reviewId === id);
    const staleReview =
      commitOid !== pr.headRefOid && threads.length > 0 && threads.every((it) => it.isResolved || it.isOutdated);
    const body = common.fresh ? review.body : review.body.slice(0, REPEAT_LENGTH);
    const item = { ...commentItem(review), body, edited, commitOid, staleReview, staleBotCr: !common.fresh };
    add({ ...common, kind: "changeRequest", item });
  }

  for (const review of pr.reviews.filter((it) => it.state === "APPROVED")) {
    const usual = config.iterate.minimizeApprovals ? (minimize(review) ?? []) : [];
    const { edited, ...common } = judge(review.id, digest(review.body), usual, []);
    add({ ...common, kind: "approval", item: { ...commentItem(review), edited, commitOid: review.commitOid } });
  }
  return state;
}

/** An approval is shown only beside other work. */
export function isWork(entry: Entry): boolean {
  return entry.kind !== "approval" || entry.plan.length > 0;
}

/** The facts once `done` has been done, so that a tick need not read them again. */
export function afterChores(pr: PullRequest, done: Planned[]): PullRequest {
  const ids = new Set(done.map(({ id }) => id));
  const minimized = <Item extends Comment>(item: Item): Item =>
    ids.has(item.id) ? { ...item, isMinimized: true } : item;
  return {
    ...pr,
    threads: pr.threads.map((thread) => (ids.has(thread.id) ? { ...thread, isResolved: true } : thread)),
    comments: pr.comments.map(minimized),
    reviews: pr.reviews.map(minimized),
  };
}

// One thread, comment, review, check or annotation as text.
import type { AnnotationItem, CheckItem, CommentItem, ReviewItem, ThreadItem } from "../result";
import { clip, code, inline, label, quote } from "./markdown";

/** Far above what a person writes; only a bot's report is ever cut. */
const MAX_BODY_BYTES = 6000;
/** For all the replies of a thread. The newest are kept. */
const MAX_REPLIES_BYTES = 6000;
const MAX_ANNOTATION_BYTES = 4400;

type Shown =
  | { kind: "thread"; item: ThreadItem }
  | { kind: "comment"; item: CommentItem }
  | { kind: "summary" | "changeRequest" | "approval"; item: ReviewItem };

export function entryText(entry: Shown, whole: boolean): string {
  if (entry.kind === "thread") return threadText(entry.item, whole);
  return entry.kind === "comment" ? commentText(entry.item, whole) : reviewText(entry.item, whole);
}

function byline({ author, authorType, authorAssociation }: CommentItem): string {
  return `(${[`@${inline(author, 100)}`, authorType, authorAssociation].filter(Boolean).join(" · ")})`;
}

function link(url: string | null): string {
  return url ? `<${inline(url, 500).replace(/[<>`\s]/g, encodeURIComponent)}>` : "";
}

function tags(all: Record<string, unknown>): string {
  return Object.entries(all)
    .map(([tag, applies]) => (applies ? ` [${tag}]` : ""))
    .join("");
}

function itemText(heading: string, item: CommentItem, whole: boolean, more: Record<string, unknown> = {}): string {
  const marks = tags({ [`status: ${item.firstLookStatus}`]: item.firstLookStatus, edited: item.edited, ...more });
  const body = item.body.trim() ? quote(whole ? item.body : clip(item.body, MAX_BODY_BYTES)) : "(no text)";
  return `${`### ${heading} ${byline(item)}${marks} ${link(item.url)}`.trimEnd()}\n\n${body}`;
}

function place(path: string | null, start: number | null, end: number | null): string {
  const lines = start !== null && end !== null && start !== end ? `${start}-${end}` : (end ?? start);
  return path ? label(lines === null ? path : `${path}:${lines}`) : "(no location)";
}

export function threadText(thread: ThreadItem, whole: boolean): string {
  const heading = `${code(`threadId=${thread.id}`)} — ${place(thread.path, thread.startLine, thread.line)}`;
  const replies: string[] = [];
  let left = MAX_REPLIES_BYTES;
  for (const reply of thread.comments.slice(1).reverse()) {
    const text = `Reply ${byline(reply)}:\n\n${quote(whole ? reply.body : clip(reply.body, MAX_REPLIES_BYTES / 2))}`;
    if (!whole && (left -= Buffer.byteLength(text)) < 0) {
      replies.unshift(`[${thread.comments.length - 1 - replies.length} earlier replies left out: follow the link]`);
      break;
    }
    replies.unshift(text);
  }
  return [itemText(heading, thread, whole, { suggestion: thread.suggestion }), ...replies].join("\n\n");
}

export function commentText(comment: CommentItem, whole: boolean): string {
  return itemText(code(`commentId=${comment.id}`), comment, whole);
}

export function reviewText(review: ReviewItem, whole: boolean): string {
  const more = { "stale: its threads are settled": review.staleReview, "shown before": review.staleBotCr };
  return itemText(code(`reviewId=${review.id}`), review, whole, more);
}

export function checkText(check: CheckItem): string {
  if (check.annotationOnly) return "";
  const name = label([check.workflowName, check.name].filter(Boolean).join(" › "));
  const attempt = (check.runAttempt ?? 1) > 1 ? ` [attempt: ${check.runAttempt}]` : "";
  const heading = `- ${check.runId ? `${code(check.runId)} — ` : ""}${name} [conclusion: ${check.conclusion}]${attempt}`;
  const evidence = [check.failedStep, check.summary, check.logExcerpt].filter(Boolean).join("\n");
  return [
    `${heading} ${link(check.detailsUrl)}`.trimEnd(),
    check.rerunCommand && `  rerun: ${code(check.rerunCommand)} [rerun authorized]`,
    evidence && quote(evidence, "  "),
  ]
    .filter(Boolean)
    .join("\n");
}

export function annotationText(check: CheckItem, annotation: AnnotationItem): string {
  const { id, path, startLine, endLine, level, title, message, rawDetails } = annotation;
  const text = clip([title, message, rawDetails].filter(Boolean).join("\n"), MAX_ANNOTATION_BYTES);
  return `- ${code(id)} ${place(path, startLine, endLine)} [${level}] from ${label(check.name)}\n${quote(text, "  ")}`;
}

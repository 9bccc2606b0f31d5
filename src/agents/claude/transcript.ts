import { isSteer } from "../keys";
import type { Message, Tokens } from "../provider";
import { closingQuestion, messageStart, type Summary, type TranscriptFormat, toolQuestion } from "../transcripts";

interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  tool_use_id?: string;
  input?: { questions?: { question: string; options?: { label: string }[] }[] };
}

interface Entry {
  type: string;
  timestamp: string;
  isSidechain?: boolean;
  isMeta?: boolean;
  isCompactSummary?: boolean;
  isApiErrorMessage?: boolean;
  apiError?: string;
  quotaLimits?: { status?: string; resetsAt?: number; rateLimitType?: string };
  operation?: string;
  content?: string;
  attachment?: { type: string; prompt?: string | Block[] };
  message?: { id?: string; content: string | Block[]; stop_reason?: string | null; usage?: Record<string, number> };
}

const TOOL_RESULT = /"role":"user","content":\[\{"(?:tool_use_id"|type":"tool_result")/;
const BOOKKEEPING = /"attachment":\{"type":"(?!queued_command)|^\{"type":"file-history/;
/** Written in the user's name by claude itself. */
const NOT_TYPED = /^(?:<(?:task-notification|local-command-|bash-std|system-reminder)|\[Request interrupted by user)/;
const WINDOWS = new Map([
  ["five_hour", "session5h"],
  ["seven_day", "week"],
]);
const USAGE_FIELDS: [keyof Tokens, string][] = [
  ["input", "input_tokens"],
  ["output", "output_tokens"],
  ["cacheRead", "cache_read_input_tokens"],
  ["cacheWrite", "cache_creation_input_tokens"],
];

export const claudeFormat: TranscriptFormat<Entry> = {
  skips: (head, summary) => BOOKKEEPING.test(head) || (!summary?.carry.questionId && TOOL_RESULT.test(head)),
  message: messageOf,

  taken(entry) {
    if (entry.type === "queue-operation") return entry.operation === "enqueue" ? typedText(entry.content) : null;
    const message = messageOf(entry);
    return message?.role === "user" ? message.text : null;
  },

  apply(summary, entry) {
    if (entry.type === "assistant") countTokens(summary, entry);
    if (entry.isSidechain) return;
    if (entry.type === "assistant") return applyReply(summary, entry);
    trackQueue(summary, entry);
    const answered = blocksOf(entry).some(
      (block) => block.tool_use_id && block.tool_use_id === summary.carry.questionId,
    );
    // A command such as /model answers nothing.
    const prompted = messageOf(entry) !== null && !textOf(entry.message?.content).startsWith("<command-");
    if (answered || prompted) setQuestion(summary, null);
    if (prompted) summary.failure = null;
  },
};

/** A message leaves the queue by being removed, taken back, or dequeued, after which it has a line of its own. */
function trackQueue(summary: Summary, entry: Entry): void {
  const taken = claudeFormat.taken(entry);
  if (entry.operation === "enqueue") summary.unread = taken ?? summary.unread;
  if (!summary.unread || entry.operation === "enqueue") return;
  const left = entry.operation === "remove" ? typedText(entry.content) : taken;
  if (entry.operation?.startsWith("pop") || (left && isSteer(left, summary.unread))) summary.unread = null;
}

function applyReply(summary: Summary, entry: Entry): void {
  const text = textOf(entry.message?.content);
  if (entry.isApiErrorMessage) {
    const limited = entry.apiError === "usage_limit_reached" || entry.quotaLimits?.status === "rejected";
    const resetsAt = limited ? entry.quotaLimits?.resetsAt : undefined;
    summary.failure = {
      reason: limited ? "usage_limit" : "error",
      message: text,
      resetAt: resetsAt ? resetsAt * 1000 : null,
    };
    const name = WINDOWS.get(entry.quotaLimits?.rateLimitType ?? "");
    const spent = name && resetsAt && { [name]: { pct: 100, resetAt: resetsAt * 1000 } };
    summary.usage = spent ? { at: Date.parse(entry.timestamp), session5h: null, week: null, ...spent } : null;
    return;
  }
  summary.failure = null;
  summary.usage = null;
  if (text) summary.lastMessage = messageStart(text);
  const asked = blocksOf(entry).find((block) => block.name === "AskUserQuestion");
  if (asked) {
    const questions = (asked.input?.questions ?? []).map(({ question, options = [] }) => ({
      text: question,
      options: options.map(({ label }) => label),
    }));
    setQuestion(summary, toolQuestion(questions), asked.id);
  } else if (!summary.carry.questionId) {
    summary.question = entry.message?.stop_reason === "tool_use" ? null : closingQuestion(text);
  }
}

function setQuestion(summary: Summary, question: Summary["question"], toolUseId = ""): void {
  summary.question = question;
  summary.carry.questionId = toolUseId;
}

/** Every block of a reply repeats the reply's usage so far, so a repeat replaces what was counted for it. */
function countTokens({ tokens, carry }: Summary, { message }: Entry): void {
  if (!message?.usage) return;
  const repeat = message.id === carry.messageId;
  for (const [kind, field] of USAGE_FIELDS) {
    const count = message.usage[field] ?? 0;
    tokens[kind] += count - (repeat ? Number(carry[kind]) : 0);
    carry[kind] = count;
  }
  carry.messageId = message.id ?? "";
}

function messageOf(entry: Entry): Message | null {
  if (entry.isSidechain || entry.isMeta || entry.isCompactSummary || entry.isApiErrorMessage) return null;
  if (!["user", "assistant", "attachment"].includes(entry.type)) return null;
  const role = entry.type === "assistant" ? "assistant" : "user";
  // A steer that is taken during a turn gets no line of the user's.
  const content = entry.attachment?.type === "queued_command" ? entry.attachment.prompt : entry.message?.content;
  const text = role === "assistant" ? textOf(content) : typedText(content);
  return text ? { role, text, ts: Date.parse(entry.timestamp) } : null;
}

/** What was typed, without the markup that claude stores it in. */
function typedText(content: string | Block[] | undefined): string | null {
  const text = textOf(content);
  if (NOT_TYPED.test(text)) return null;
  const tagged = (tag: string): string => new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(text)?.[1] ?? "";
  if (text.startsWith("<command-")) return `${tagged("command-name")} ${tagged("command-args")}`.trim();
  if (text.startsWith("<bash-input>")) return `!${tagged("bash-input")}`;
  return text.replace(/\n?<\/?pasted_content id="\w+">\n?/g, "\n").trim();
}

function blocksOf({ message }: Entry): Block[] {
  return Array.isArray(message?.content) ? message.content : [];
}

function textOf(content: string | Block[] = ""): string {
  return (typeof content === "string" ? content : content.flatMap((block) => block.text ?? []).join("\n\n")).trim();
}

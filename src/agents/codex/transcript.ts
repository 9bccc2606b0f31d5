import type { Message, UsageReport } from "../provider";
import { closingQuestion, messageStart, type Summary, type TranscriptFormat, toolQuestion } from "../transcripts";

type Window = { used_percent: number; window_minutes?: number; resets_at?: number } | null;

interface Event {
  type: string;
  item?: { type: string; content?: { text?: string }[]; questions?: { title: string; options?: string[] | null }[] };
  info?: { total_token_usage: Record<string, number> } | null;
  rate_limits?: { limit_id?: string | null; primary?: Window; secondary?: Window } | null;
  last_agent_message?: string | null;
  error?: { message: string; codex_error_info?: unknown };
}

interface Entry {
  timestamp: string;
  payload: Event;
}

/** Only events count: the other lines mix the user's words with injected context. */
const EVENT = /"type":"event_msg"/;
const OTHER_ITEM = /"item":\{"type":"(?!UserMessage|AgentMessage)\w+"/;
const DAY_MINUTES = 24 * 60;
const ROLES: Record<string, Message["role"]> = { UserMessage: "user", AgentMessage: "assistant" };

export const codexFormat: TranscriptFormat<Entry> = {
  skips: (head) => !EVENT.test(head) || OTHER_ITEM.test(head),
  message: messageOf,

  taken(entry) {
    const message = messageOf(entry);
    return message?.role === "user" ? message.text : null;
  },

  apply(summary, entry) {
    const event = entry.payload;
    const message = messageOf(entry);
    if (event.type === "task_started" || message?.role === "user") {
      summary.question = null;
      summary.failure = null;
    }
    if (message?.role === "assistant") summary.lastMessage = messageStart(message.text);
    if (event.item?.questions?.length) {
      summary.question = toolQuestion(
        event.item.questions.map(({ title, options }) => ({ text: title, options: options ?? [] })),
      );
    }
    if (event.type === "token_count") applyUsage(summary, event);
    if (event.type === "token_count") summary.usage = usageOf(entry) ?? summary.usage;
    if (event.type === "task_complete") applyTurnEnd(summary, event);
  },
};

function applyUsage(summary: Summary, { info, rate_limits: limits }: Event): void {
  if (info) {
    const total = info.total_token_usage;
    const [cacheRead, cacheWrite] = [total.cached_input_tokens ?? 0, total.cache_write_input_tokens ?? 0];
    const input = (total.input_tokens ?? 0) - cacheRead - cacheWrite;
    summary.tokens = { input, output: total.output_tokens ?? 0, cacheRead, cacheWrite };
  }
  if (limits) {
    const spent = [limits.primary, limits.secondary].filter((window) => window && window.used_percent >= 100);
    summary.carry.resetAt = Math.max(0, ...spent.map((window) => (window?.resets_at ?? 0) * 1000));
  }
}

/** A plan may have a weekly window alone, as its primary one. Single models have limits under other ids. */
function usageOf({ timestamp, payload: { rate_limits: limits } }: Entry): UsageReport | null {
  if (!limits || (limits.limit_id ?? "codex") !== "codex") return null;
  const report: UsageReport = { at: Date.parse(timestamp), session5h: null, week: null };
  for (const window of [limits.primary, limits.secondary]) {
    if (!window?.resets_at || !window.window_minutes) continue;
    const figures = { pct: Number(window.used_percent), resetAt: window.resets_at * 1000 };
    report[window.window_minutes > DAY_MINUTES ? "week" : "session5h"] = figures;
  }
  return report.session5h || report.week ? report : null;
}

function applyTurnEnd(summary: Summary, { error, last_agent_message: last }: Event): void {
  if (!error) {
    summary.question ??= closingQuestion(last ?? "");
    return;
  }
  const limited = error.codex_error_info === "usage_limit_exceeded";
  const resetAt = (limited && Number(summary.carry.resetAt)) || null;
  summary.failure = { reason: limited ? "usage_limit" : "error", message: error.message, resetAt };
}

function messageOf({ timestamp, payload: { type, item } }: Entry): Message | null {
  const role = type === "item_completed" && item ? ROLES[item.type] : undefined;
  if (!role) return null;
  const text = (item?.content ?? [])
    .flatMap((part) => part.text ?? [])
    .join("\n\n")
    .trim();
  return text ? { role, text, ts: Date.parse(timestamp) } : null;
}

// What reading a transcript has in common for every format.
import { truncate } from "../base/text";
import { readBackward, readForward, withFile } from "./jsonl";
import { isSteer } from "./keys";
import type { Message, TranscriptSummary, Transcripts } from "./provider";

/** A line says what it is within this many bytes, so the bulk of a transcript is never decoded. */
const HEAD_BYTES = 400;
const LAST_MESSAGE_CHARS = 500;
const QUESTION_PARAGRAPHS = 3;

export type Summary = Required<TranscriptSummary>;

export interface TranscriptFormat<Entry> {
  /** Whether a line that starts with `head` cannot matter. `summary` is null when only messages are wanted. */
  skips(head: string, summary: Summary | null): boolean;
  apply(summary: Summary, entry: Entry): void;
  message(entry: Entry): Message | null;
  /** The text that the entry shows the agent to have taken or queued. */
  taken(entry: Entry): string | null;
}

export function readerOf<Entry>(format: TranscriptFormat<Entry>): Omit<Transcripts, "locate"> {
  const visitor = (summary: Summary | null, visit: (entry: Entry) => boolean) => (line: Buffer) => {
    if (format.skips(line.toString("latin1", 0, HEAD_BYTES), summary)) return false;
    try {
      return visit(JSON.parse(line.toString()));
    } catch {
      // A line torn by a crash, or in a shape that we do not know, must not hide those after it.
      return false;
    }
  };

  return {
    async follow(path, before) {
      const followed = await withFile(path, async (file, size) => {
        // A file that has shrunk was written anew.
        const summary = { ...emptySummary(), ...(before && before.offset <= size && structuredClone(before)) };
        const apply = (entry: Entry): boolean => {
          format.apply(summary, entry);
          return false;
        };
        summary.offset = await readForward(file, summary.offset, size, visitor(summary, apply));
        return summary;
      });
      return followed ?? before ?? emptySummary();
    },

    messages: (path, { limit, includeUser }) =>
      withFile(path, async (file, size) => {
        const found: Message[] = [];
        const collect = (entry: Entry): boolean => {
          const message = format.message(entry);
          if (message && (includeUser || message.role === "assistant")) found.push(message);
          return found.length >= limit;
        };
        await readBackward(file, size, visitor(null, collect));
        return found.slice(0, limit).reverse();
      }),

    async tookSteer(path, offset, text) {
      let took = false;
      const match = (entry: Entry): boolean => {
        const taken = format.taken(entry);
        took = taken !== null && isSteer(taken, text);
        return took;
      };
      await withFile(path, (file, size) => readForward(file, offset, size, visitor(null, match)));
      return took;
    },
  };
}

function emptySummary(): Summary {
  const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { offset: 0, tokens, question: null, failure: null, lastMessage: null, unread: null, usage: null, carry: {} };
}

export function messageStart(text: string): string {
  return truncate(text, LAST_MESSAGE_CHARS);
}

/** The message as a question, if a sentence of its last paragraphs ends in a question mark. Code does not count. */
export function closingQuestion(text: string): Summary["question"] {
  if (!/[?？]/.test(text)) return null;
  const prose = text.replace(/```[\s\S]*?(?:```|$)|`[^`\n]*`/g, "code").trim();
  const ending = prose
    .split(/\n\s*\n/)
    .slice(-QUESTION_PARAGRAPHS)
    .join("\n");
  return /？|\S\?[!)\]"'*_”’]*(?:\s|$)| \?$/m.test(ending) ? { text, options: [] } : null;
}

/** Several questions of one call as one. Options are offered only where it is clear what they answer. */
export function toolQuestion(questions: { text: string; options: string[] }[]): Summary["question"] {
  const options = questions.length === 1 ? questions.flatMap((question) => question.options) : [];
  return questions.length > 0 ? { text: questions.map(({ text }) => text).join("\n"), options } : null;
}

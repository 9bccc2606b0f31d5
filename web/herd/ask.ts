import type { Block, Question } from "../../src/herd/wire";

const SCREEN_LINES = 6;

export interface Ask {
  text: string;
  /** What it is about, such as the command that wants permission. Nothing of a menu's own text is dropped. */
  subject: string[];
  options: { label: string; answer: string }[];
}

const squeezed = (text: string): string => text.replace(/\s+/g, "");

/** What an agent asks. The screen decides, since that is what an answer is typed into; the transcript words it better. */
export function readAsk(block: Block | null, question: Question | null): Ask {
  if (!block) {
    const options = question?.options.map((label) => ({ label, answer: label })) ?? [];
    return { text: question?.text ?? "", subject: [], options };
  }
  const asked = question && squeezed(block.title).includes(squeezed(question.text)) ? question : null;
  const labels = block.options.map((option) => option.label);
  const options = labels.map((label, index) => ({
    label,
    answer: labels.indexOf(label) === index ? label : String(index + 1),
  }));
  if (asked) return { text: asked.text, subject: [], options };

  const lines = block.title.split("\n");
  // One CLI asks after the subject, another before it.
  const at = [lines.length - 1, 0].find((index) => lines[index]?.endsWith("?")) ?? 0;
  const unread = options.length === 0 && lines.length === 1;
  const screen = block.tail.filter((line) => /[\p{L}\p{N}]/u.test(line)).slice(-SCREEN_LINES);
  return { text: lines[at] ?? "", subject: unread ? screen : lines.toSpliced(at, 1), options };
}

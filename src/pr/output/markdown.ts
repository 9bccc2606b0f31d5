// Everything that someone else wrote passes through here, so that it cannot pose as a heading or a step of ours.
import { stripControls, truncate } from "../../base/text";

const MAX_NAMES = 8;

/** One line. */
export function inline(text: string, max = 300): string {
  return truncate(stripControls(text.replace(/\s+/g, " ")).trim(), max);
}

/** One line of inline code, whatever backticks it holds. */
export function code(text: string): string {
  const line = stripControls(text.replace(/[\r\n\u2028\u2029]+/g, " "));
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = "`".repeat(longest + 1);
  return longest > 0 ? `${fence} ${line} ${fence}` : fence + line + fence;
}

/** A short name, as inline code. */
export function label(text: string): string {
  return code(inline(text, 200));
}

export function names(list: string[]): string {
  const more = list.length > MAX_NAMES ? ` and ${list.length - MAX_NAMES} more` : "";
  return list.slice(0, MAX_NAMES).map(label).join(", ") + more;
}

/** A block quote. Outside code fences, what would be a heading is escaped. */
export function quote(text: string, indent = ""): string {
  let fence = "";
  return stripControls(text.replace(/\r\n?|[\u2028\u2029]/g, "\n"))
    .trimEnd()
    .split("\n")
    .map((line) => {
      const [, mark = "", info = ""] = /^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)/.exec(line) ?? [];
      if (!fence) fence = mark;
      else if (mark.startsWith(fence) && !info.trim()) fence = "";
      const safe = fence ? line : line.replace(/^([\s>*+\d.)-]*)(?=#{1,6}(\s|$))|^([\s>]*)(?=(=+|-+)\s*$)/, "$1$3\\");
      return `${indent}> ${safe}`.trimEnd();
    })
    .join("\n");
}

/** Keeps both ends of a text that is over `maxBytes`, and says so. */
export function clip(text: string, maxBytes: number): string {
  // Quoting adds a few bytes to each line.
  const size = (part: string): number => Buffer.byteLength(part) + 4 * part.split("\n").length;
  if (size(text) <= maxBytes) return text;
  let keep = Math.min(Math.floor(text.length / 2), Math.floor(maxBytes / 2));
  while (size(text.slice(0, keep)) + size(text.slice(text.length - keep)) > maxBytes) keep = Math.floor(keep * 0.8);
  const note = `[${text.length - 2 * keep} characters left out: follow the link, or use --format=json]`;
  return [text.slice(0, keep), note, text.slice(text.length - keep)].join("\n").toWellFormed();
}

export function section(title: string, blocks: string[], separator = "\n\n"): string[] {
  return blocks.length > 0 ? [`## ${title}\n\n${blocks.join(separator)}`] : [];
}

export function instructionsSection(steps: string[]): string[] {
  const numbered = steps.map((step, index) => `${index + 1}. ${step}`);
  return section("Instructions", numbered, "\n");
}

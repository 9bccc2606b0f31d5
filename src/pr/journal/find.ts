import { fromMarkdown } from "mdast-util-from-markdown";

export const OPENER = "<details>\n<summary>Shepherd Journal</summary>";
export const CLOSER = "</details>";

export interface Found {
  format: "details" | "legacy";
  entries: string[];
  /** Line indexes; `end` is exclusive. */
  start: number;
  end: number;
}

type Block = ReturnType<typeof fromMarkdown>["children"][number];

/** Four times what GitHub lets a body hold. */
const MAX_BODY_LENGTH = 262_144;
/** A list of many thousand items takes the parser seconds. */
const MAX_LINES = 5000;
/** The parser recurses once per quote or list marker on a line. */
const TOO_DEEP = /^[ \t]*(?:(?:>|[-*+][ \t]|\d+[.)][ \t])[ \t]*){100}/m;
/** Only blocks matter here, and these are the constructs that take quadratic time on odd text. */
const BLOCKS_ONLY = { disable: { null: ["attention", "labelStartLink", "labelStartImage", "codeText", "htmlText"] } };
const SUMMARY = /^\s*(?:<details\b[^>]*>\s*)?<summary>\s*Shepherd Journal\s*<\/summary>/im;
const HIDDEN_HTML = /<!--[\s\S]*?(?:-->|$)|<(pre|script|style|textarea)\b[\s\S]*?(?:<\/\1>|$)/gi;

/** Lines with their endings. */
export function splitLines(text: string): string[] {
  return text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
}

/** The top-level Markdown blocks, or why the text is refused. */
export function parseBlocks(text: string): Block[] | string {
  if (text.length > MAX_BODY_LENGTH) return `The text is longer than ${MAX_BODY_LENGTH} characters.`;
  if (splitLines(text).length > MAX_LINES) return `The text has more than ${MAX_LINES} lines.`;
  if (TOO_DEEP.test(text)) return "The text nests quotes or lists more than 100 deep.";
  return fromMarkdown(text, { extensions: [BLOCKS_ONLY] }).children;
}

/** The body's one journal, null when it has none, or what is wrong with it. */
export function findJournal(body: string): Found | null | string {
  if (!/Shepherd Journal/i.test(body)) return null;
  const blocks = parseBlocks(body);
  if (typeof blocks === "string") return blocks;
  const lines = body.replace(/^\ufeff/, "").split(/\r\n?|\n/);
  const source = (node: Pick<Block, "position">): string[] => lines.slice(firstLine(node), node.position?.end.line);
  const journals: Found[] = [];
  let openDetails = 0;

  for (const [index, block] of blocks.entries()) {
    const html = block.type === "html" ? block.value.replace(HIDDEN_HTML, "") : "";
    const isDetails = /^\s*<\/?(details|summary)\b/i.test(html) && SUMMARY.test(html);
    const isLegacy = block.type === "heading" && /^ *## +Shepherd Journal[ #\t]*$/.test(source(block)[0] ?? "");
    if (isDetails || isLegacy) {
      const where = `The Shepherd Journal on line ${firstLine(block) + 1}`;
      if (journals.length > 0) return `${where} is the body's second one. Keep one.`;
      if (openDetails > 0) return `${where} is inside another <details> block.`;
      const rest = blocks.slice(index + 1);
      const listCount = [...rest, null].findIndex((next) => next?.type !== "list");
      const items = rest.slice(0, listCount).flatMap((list) => (list.type === "list" ? list.children : []));
      const entries = items.map((item) => source(item).join("\n").trimEnd());
      if (entries.some((entry) => !entry.startsWith("- ")))
        return `${where} has an item that does not start with "- ".`;

      const after = rest.slice(listCount);
      if (isDetails) {
        const [closer] = after;
        const opener = source(block).map((line) => line.trim());
        if (opener.join("\n") !== OPENER) return `${where} must open with <details>, its <summary> and a blank line.`;
        if (closer?.type !== "html" || source(closer)[0]?.trim() !== CLOSER) {
          return `${where} is not closed by ${CLOSER}, or holds something other than list items.`;
        }
        journals.push({ format: "details", entries, start: firstLine(block), end: firstLine(closer) + 1 });
      } else {
        const sectionEnd = [...after, null].findIndex((next) => !next || (next.type === "heading" && next.depth <= 2));
        if (after.slice(0, sectionEnd).some((next) => next.type === "list")) {
          return `${where} has other text among its list items.`;
        }
        const end = (items.at(-1) ?? block).position?.end.line ?? 0;
        journals.push({ format: "legacy", entries, start: firstLine(block), end });
      }
    }
    for (const [, closing] of html.matchAll(/<(\/?)details\b/gi)) {
      openDetails = Math.max(0, openDetails + (closing ? -1 : 1));
    }
  }
  return journals[0] ?? null;
}

function firstLine(node: Pick<Block, "position">): number {
  return (node.position?.start.line ?? 1) - 1;
}

// The Shepherd Journal: a list that agents keep in a pull request's body. Pure; also the `./journal` export.
import type { Appended, Journal, Outcome } from "../../../lib/journal";
import { CLOSER, findJournal, type Found, OPENER, parseBlocks, splitLines } from "./find";

export function extractShepherdJournal(body: string): Outcome<{ journal: Journal | null }> {
  const found = findJournal(body);
  if (typeof found === "string") return { ok: false, error: found };
  return { ok: true, journal: found && { format: found.format, entries: found.entries } };
}

export function validateJournalItem(text: string): Outcome<{ item: string }> {
  const item = text.replace(/\r\n?/g, "\n").trim();
  const refuse = (why: string) => ({ ok: false, error: `A journal item ${why}.` }) as const;
  if (!/^- +\S/.test(item)) return refuse('must start with "- " and some text');
  if (/\n#/.test(item)) return refuse('must have no line that starts with "#"');
  const blocks = parseBlocks(item);
  if (typeof blocks === "string") return { ok: false, error: blocks };
  const [list] = blocks;
  if (blocks.length !== 1 || list?.type !== "list" || list.children.length !== 1) {
    return refuse("must be exactly one list item: indent its other lines by two spaces");
  }
  return { ok: true, item };
}

export function appendJournalItem(body: string, text: string): Appended {
  const valid = validateJournalItem(text);
  if (!valid.ok) throw new Error(valid.error);
  const found = findJournal(body);
  if (typeof found === "string") throw new Error(found);
  if (found?.entries.includes(valid.item)) return { body, mutated: false, sectionExisted: true };

  const entries = [...(found?.entries ?? []), valid.item];
  const block = `${OPENER}\n\n${entries.join("\n")}\n${CLOSER}`.replaceAll("\n", lineEnding(body));
  const changed = found ? replaceJournal(body, found, block) : attach(body, block);
  if (!holds(changed, entries)) throw new Error(SWALLOWED);
  return { body: changed, mutated: true, sectionExisted: found !== null };
}

export function reconcileShepherdJournal(supplied: string, live: string): Outcome<{ body: string }> {
  const [next, current] = [findJournal(supplied), findJournal(live)];
  if (typeof next === "string") return { ok: false, error: `In the supplied body: ${next}` };
  if (typeof current === "string") return { ok: false, error: `In the live body: ${current}` };
  if (!current) return { ok: true, body: supplied };
  if (!next) {
    const body = attach(supplied, splitLines(live).slice(current.start, current.end).join("").trimEnd());
    return holds(body, current.entries) ? { ok: true, body } : { ok: false, error: SWALLOWED };
  }
  if (current.format === "details" && next.format === "legacy") {
    return { ok: false, error: "The supplied body turns the Shepherd Journal back into a `##` section." };
  }
  const kept = [...next.entries];
  for (const entry of current.entries) {
    const index = kept.indexOf(entry);
    if (index < 0) return { ok: false, error: `The supplied body drops a journal entry: ${entry.split("\n", 1)[0]}` };
    kept.splice(index, 1);
  }
  return { ok: true, body: supplied };
}

const SWALLOWED = "The journal would be hidden by an unclosed code fence, HTML comment or tag. Close it first.";

function holds(body: string, entries: string[]): boolean {
  const found = findJournal(body);
  return typeof found !== "string" && JSON.stringify(found?.entries) === JSON.stringify(entries);
}

function lineEnding(body: string): string {
  return body.includes("\r\n") ? "\r\n" : "\n";
}

function attach(body: string, block: string): string {
  return body.trim() === "" ? block : body.trimEnd() + lineEnding(body).repeat(2) + block;
}

function replaceJournal(body: string, found: Found, block: string): string {
  const lines = splitLines(body);
  const after = lines.slice(found.end);
  const ending = /[\r\n]*$/.exec(lines[found.end - 1] ?? "")?.[0] ?? "";
  // Without a blank line, a heading that followed the old section would become part of the HTML block.
  const gap = found.format === "legacy" && after[0]?.trim() ? ending : "";
  return lines.slice(0, found.start).join("") + block + ending + gap + after.join("");
}

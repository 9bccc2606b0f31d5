// Writes go straight to the file descriptors: process.stdout would load Node's streams, a quarter of the start time.
import { writeSync } from "node:fs";
import { isatty } from "node:tty";
import { errorCode } from "../errors";
import { stripControls, truncate } from "../text";

const STDOUT = 1;
const STDERR = 2;

export function stdoutIsTerminal(): boolean {
  return isatty(STDOUT);
}

function write(descriptor: number, data: string | Uint8Array): void {
  let rest = typeof data === "string" ? Buffer.from(data) : data;
  while (rest.length > 0) {
    try {
      rest = rest.subarray(writeSync(descriptor, rest));
    } catch (error) {
      // The reader has had enough, as `head` does.
      if (errorCode(error) === "EPIPE") process.exit();
      if (errorCode(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

/** Unaltered: for JSON, and for bytes that go to a file or a pipe. */
export function writeRaw(data: string | Uint8Array): void {
  write(STDOUT, data);
}

/** Text for people, which may be an agent's, so it loses its control characters. It ends with a line feed. */
export function writeText(text: string): void {
  if (text !== "") write(STDOUT, stripControls(text.endsWith("\n") ? text : `${text}\n`));
}

/** A line on stderr. */
export function note(text: string): void {
  write(STDERR, `${stripControls(text)}\n`);
}

export function warn(message: string): void {
  note(`warning: ${message}`);
}

export type Cell = string | number | boolean | null | undefined;

/** Keeps one long prompt or path from pushing all other columns off the screen. */
const MAX_CELL_CHARACTERS = 160;

function cellText(cell: Cell): string {
  return cell == null || cell === "" ? "-" : stripControls(String(cell));
}

/** Aligned columns under `headings`, one line for each row; `empty` when there are no rows. */
export function table(headings: string[], rows: Cell[][], empty = "none"): string {
  if (rows.length === 0) return empty;
  const oneLine = (cell: Cell): string => truncate(cellText(cell).replace(/\s+/g, " "), MAX_CELL_CHARACTERS);
  const lines = [headings, ...rows.map((row) => row.map(oneLine))];
  const widths = headings.map((_, column) => Math.max(...lines.map((line) => Bun.stringWidth(line[column] ?? ""))));
  const pad = (text: string, column: number): string =>
    text + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(text));
  return lines.map((line) => line.map(pad).join("  ").trimEnd()).join("\n");
}

/** One record, as a name and its value on each line. Undefined values are left out. */
export function fields(record: Record<string, Cell>): string {
  const entries = Object.entries(record).filter(([, value]) => value !== undefined);
  const width = Math.max(...entries.map(([name]) => name.length)) + 2;
  const indent = `\n${" ".repeat(width)}`;
  return entries.map(([name, value]) => name.padEnd(width) + cellText(value).replaceAll("\n", indent)).join("\n");
}

/** A time in the local zone, to the minute: `2027-01-31 09:05`. */
export function timeText(at: number | string | null | undefined): string | null {
  if (at == null) return null;
  const date = new Date(at);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

// What the server and a host say to each other. Hosts outlive upgrades: read docs/terminal.md before changing it.
import type { TerminalState } from "./types";

export const PROTOCOL_VERSION = 1;

/** How much input may wait for the program, at each hop. Far above any paste. */
export const MAX_UNREAD_INPUT_BYTES = 16 * 2 ** 20;

export interface Size {
  cols: number;
  rows: number;
}

export const DEFAULT_SIZE: Size = { cols: 100, rows: 30 };
const MAX_SIDE = 1000;
/** A wide character needs two columns. */
const MIN_COLS = 2;

/** Makes any two numbers a usable size. Zero, which a hidden window reports, counts as not given. */
export function clampSize(size: Partial<Size>, fallback: Size = DEFAULT_SIZE): Size {
  const side = (value = 0, other: number): number => (value >= 1 ? Math.min(MAX_SIDE, Math.floor(value)) : other);
  return { cols: Math.max(MIN_COLS, side(size.cols, fallback.cols)), rows: side(size.rows, fallback.rows) };
}

/** Whether a viewer sets the size never, once it types, or as soon as it comes. */
export type ViewerRole = "passive" | "plain" | "claiming";

/** The one line that a new host prints. */
export type StartResult = { ok: true } | { ok: false; status: number; code: string; message: string };

export type Question =
  { type: "screen" } | { type: "text"; lines: number } | { type: "type"; data: string; id?: string; guard?: number };

export type ToHost =
  /** Makes this connection a server's, which is told of every change. */
  | { type: "watch" }
  /** Makes this connection a viewer's. Its data frames are keystrokes. */
  | { type: "view"; size: Size; role: ViewerRole }
  | { type: "resize"; size: Size }
  | { type: "ask"; serial: number; question: Question }
  | { type: "check-socket" }
  | { type: "close" };

export type FromHost =
  | { type: "hello"; version: number; state: TerminalState }
  | { type: "state"; state: TerminalState }
  | { type: "output"; at: number }
  | { type: "size"; size: Size }
  | { type: "input-refused" }
  | { type: "answer"; serial: number; value?: unknown; error?: { status: number; code: string; message: string } };

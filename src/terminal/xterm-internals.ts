// All that the host uses of xterm's private API. xterm is pinned, and snapshot.test.ts fails when any of this moves.
import type { Terminal as Xterm } from "@xterm/headless";

/** `fg` and `bg` each hold a colour and some flags. */
export interface Pen {
  fg: number;
  bg: number;
  /** Meaningful only with HAS_EXTENDED in `bg`. */
  extended?: { _ext: number; urlId: number };
}

export const COLOUR_MODE = 0x3000000;
export const COLOUR_16 = 0x1000000;
export const COLOUR_256 = 0x2000000;
export const COLOUR = 0x3ffffff;
export const UNDERLINE = 0x10000000;
export const HAS_EXTENDED = 0x10000000;
export const PROTECTED = 0x20000000;
export const UNDERLINE_STYLE_SHIFT = 26;
/** Flags with the SGR parameter that sets each. */
export const FG_FLAGS = [
  [0x4000000, 7],
  [0x8000000, 1],
  [0x20000000, 5],
  [0x40000000, 8],
  [0x80000000, 9],
] as const;
export const BG_FLAGS = [
  [0x4000000, 3],
  [0x8000000, 2],
  [0x40000000, 53],
] as const;

export interface Line {
  isWrapped: boolean;
  length: number;
  _extendedAttrs: Record<number, Pen["extended"]>;
  getFg(col: number): number;
  getBg(col: number): number;
  getWidth(col: number): number;
  getString(col: number): string;
  hasContent(col: number): number;
}

export type Charset = Record<string, string> | undefined;

export interface Page {
  lines: { length: number; get(row: number): Line };
  /** The row of `lines` at the top of the screen. */
  ybase: number;
  /** Equal to the number of columns while a wrap is pending. */
  x: number;
  y: number;
  scrollTop: number;
  scrollBottom: number;
  tabs: Record<number, boolean | undefined>;
  savedX: number;
  /** Counted from the start of the scrollback. */
  savedY: number;
  savedCurAttrData: Pen;
  savedCharset: Charset;
}

export interface Core {
  buffers: { normal: Page; alt: Page; active: Page };
  coreService: {
    isCursorHidden: boolean;
    decPrivateModes: { cursorStyle?: "block" | "underline" | "bar"; cursorBlink?: boolean };
  };
  coreMouseService: { activeEncoding: string };
  _charsetService: { glevel: number; charset: Charset; _charsets: Charset[] };
  _oscLinkService: { getLinkData(id: number): { id?: string; uri: string } | undefined };
  _inputHandler: {
    /** Parses at once. The PTY cannot be paused, so this is what holds back a program that floods it. */
    parse(data: string): void;
    eraseInDisplay(parameters: { params: number[] }): boolean;
    _curAttrData: Pen;
    _windowTitle: string;
    _parser: { precedingJoinState: number };
  };
}

export function internals(xterm: Xterm): Core {
  return (xterm as unknown as { _core: Core })._core;
}

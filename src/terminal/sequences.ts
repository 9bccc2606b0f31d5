// The escape sequences that the host treats apart, in the program's output and in a viewer's input.

/** Room for a clipboard or an image. A longer sequence is dropped. */
const MAX_SEQUENCE_CHARS = 2 ** 20;

const INERT = "\\x00-\\x17\\x19\\x1c-\\x1f\\x7f";
const UNFINISHED = new RegExp(
  `^\\x1b[${INERT}]*(?:\\[[${INERT} -?]*|\\][^\\x07\\x18\\x1a]*|[P^_X][^\\x18\\x1a]*|[${INERT} -/]*)$`,
);
/** Terminals disagree on whether these start sequences, so no two viewers could be kept alike. */
const C1_CONTROLS = /[\x80-\x9f]/g;

/**
 * Cuts the program's output only between characters and between sequences. The emulator and every viewer are thus
 * always at a point where a snapshot can begin.
 */
export class WholeSequences {
  private readonly decoder = new TextDecoder("utf-8", { ignoreBOM: true });
  private held = "";

  push(bytes: Uint8Array): string {
    const text = this.held + this.decoder.decode(bytes, { stream: true }).replace(C1_CONTROLS, "");
    let end = text.length;
    // An escape ends the sequence before it, so that one is unfinished too for as long as the escape is held.
    for (let start = text.includes("\x1b") ? text.lastIndexOf("\x1b") : -1; start >= 0; ) {
      if (!UNFINISHED.test(text.slice(start, end))) break;
      end = start;
      start = end > 0 ? text.lastIndexOf("\x1b", end - 1) : -1;
    }
    this.held = text.slice(end);
    if (this.held.length > MAX_SEQUENCE_CHARS) {
      // What stands in for it swallows the rest, and means nothing.
      this.held = (this.held[1] === "]" ? "\x1b]x" : "\x1b_x") + (this.held.endsWith("\x1b") ? "\x1b" : "");
    }
    return text.slice(0, end);
  }
}

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "g");

const FOR_HOST_ONLY = anyOf(
  // Device attributes, status reports, modes, version, window operations.
  /\x1b\[(?:[>=?]?[\d;]*[cn]|\??[\d;]*\$p|>\d*q|[\d;]*t|\?[\d;]*S)|\x1bZ/,
  // Keyboard protocols and unasked reports, which the host does not offer and so no viewer may take up.
  /\x1b\[(?:[?<>=][\d;]*u|[>?][\d;]*m|\?(?:2031|2048)[hl])/,
  // Colours, the clipboard, status records, settings and capabilities.
  /\x1b\](?:(?:[45]|1\d|52);(?:[^\x07\x1b]*;)?\?|7501;)[^\x07\x1b]*(?:\x07|\x1b\\)|\x1bP[$+]q[^\x1b]*\x1b\\/,
);

/** The host alone answers queries, so viewers never see one. */
export function withoutQueries(output: string): string {
  // A bare string terminator does nothing but end what came before, as the query did.
  return output.includes("\x1b") ? output.replace(FOR_HOST_ONLY, "\x1b\\") : output;
}

/** A plain cursor report on row 1 is also F3 with a modifier, so it passes. */
const REPLIES = anyOf(
  /\x1b\[(?:[?>][\d;]*[cnuR]|\??[\d;]*\$y|[\d;]+[nt]|(?!1;\d\d?R)\d+;\d+R)/,
  /\x1b\]\d+;[^\x07\x1b]*(?:\x07|\x1b\\)|\x1bP(?:>\||!\||[01][$+]r)[^\x1b]*\x1b\\/,
);
const FOCUS_AND_MOUSE = /\x1b\[(?:[IO]|<[\d;]+[Mm]|M[^]{3})/g;

/** Drops what a viewer's terminal says on its own, and tells whether a person pressed a key. */
export function readInput(bytes: Buffer): { input: Buffer; typed: boolean } {
  if (!bytes.includes(0x1b)) return { input: bytes, typed: bytes.length > 0 };
  // One character for each byte: old-style mouse reports are not UTF-8.
  const text = bytes.toString("latin1").replace(REPLIES, "");
  return { input: Buffer.from(text, "latin1"), typed: text.replace(FOCUS_AND_MOUSE, "") !== "" };
}

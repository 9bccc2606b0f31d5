import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal as Xterm } from "@xterm/headless";
import { guardErase } from "./erase-guard";
import type { Size } from "./protocol";
import { snapshot } from "./snapshot";
import type { Screen } from "./types";
import { internals } from "./xterm-internals";

const SCROLLBACK_LINES = 5000;
/** What OSC 10, 11 and 12 report: light on dark, as the HUD shows it. */
const COLOURS = { 10: "e5e5/e5e5/e5e5", 11: "0000/0000/0000", 12: "e5e5/e5e5/e5e5" };

export interface EmulatorListener {
  /** An answer to one of the program's queries. */
  reply(text: string): void;
  record(body: string): void;
}

function createXterm(size: Size, listener: EmulatorListener): Xterm {
  const xterm = new Xterm({
    cols: size.cols,
    rows: size.rows,
    scrollback: SCROLLBACK_LINES,
    allowProposedApi: true,
    logLevel: "off",
    windowOptions: { getWinSizeChars: true },
  });
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11";
  xterm.onData(listener.reply);
  xterm.parser.registerOscHandler(7501, (body) => {
    if (body === "?") listener.reply("\x1b]7501;?\x1b\\");
    else listener.record(body);
    return true;
  });
  for (const [code, colour] of Object.entries(COLOURS)) {
    xterm.parser.registerOscHandler(Number(code), (body) => {
      if (body === "?") listener.reply(`\x1b]${code};rgb:${colour}\x1b\\`);
      return true;
    });
  }
  guardErase(xterm);
  return xterm;
}

/** The screen and scrollback as the program has drawn them. */
export class Emulator {
  private live: Xterm | null = null;
  private packed: { snapshot: Uint8Array<ArrayBuffer>; screen: Omit<Screen, "guard"> } | null = null;

  constructor(
    private size: Size,
    private readonly listener: EmulatorListener,
  ) {}

  private get xterm(): Xterm {
    if (!this.live) {
      this.live = createXterm(this.size, this.listener);
      if (this.packed) internals(this.live)._inputHandler.parse(this.snapshot());
      this.packed = null;
    }
    return this.live;
  }

  /** `text` must end between sequences. Replies and records are reported before this returns. */
  write(text: string): void {
    internals(this.xterm)._inputHandler.parse(text);
  }

  resize(size: Size): void {
    this.xterm.resize(size.cols, size.rows);
    this.size = size;
  }

  /** Trades the cells, at 12 bytes each, for a compressed snapshot, until they are next needed. */
  pack(): void {
    if (!this.live) return;
    this.packed = { snapshot: Bun.deflateSync(this.snapshot(), { level: 1 }), screen: this.screen() };
    this.live.dispose();
    this.live = null;
  }

  snapshot(): string {
    return this.packed ? new TextDecoder().decode(Bun.inflateSync(this.packed.snapshot)) : snapshot(this.xterm);
  }

  screen(): Omit<Screen, "guard"> {
    if (this.packed) return this.packed.screen;
    const buffer = this.xterm.buffer.active;
    const cell = buffer.getNullCell();
    const [lines, solidLines]: [string[], string[]] = [[], []];
    for (let row = 0; row < this.xterm.rows; row++) {
      const line = buffer.getLine(buffer.baseY + row);
      let [all, solid] = ["", ""];
      for (let col = 0; col < this.xterm.cols && line?.getCell(col, cell); col++) {
        if (cell.getWidth() === 0) continue;
        const chars = cell.getChars() || " ";
        all += chars;
        solid += cell.isDim() ? " ".repeat(cell.getWidth()) : chars;
      }
      lines.push(all.trimEnd());
      solidLines.push(solid.trimEnd());
    }
    const cursor = {
      row: buffer.cursorY,
      col: buffer.cursorX,
      visible: !internals(this.xterm).coreService.isCursorHidden,
    };
    return { lines, solidLines, cursor, bracketedPaste: this.xterm.modes.bracketedPasteMode };
  }

  /** Rows that the terminal wrapped count as one line, and blank rows at the end as none. */
  text(count: number): string {
    const buffer = this.xterm.buffer.active;
    const lines: string[] = [];
    let rest = "";
    for (let row = buffer.length - 1; row >= 0 && lines.length < count; row--) {
      const line = buffer.getLine(row);
      rest = (line?.translateToString(true) ?? "") + rest;
      if (line?.isWrapped && row > 0) continue;
      if (lines.length > 0 || rest.trim() !== "") lines.push(rest.trimEnd());
      rest = "";
    }
    return lines.reverse().join("\n");
  }
}

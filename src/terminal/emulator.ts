import { SerializeAddon } from "@xterm/addon-serialize";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal as Xterm } from "@xterm/headless";
import type { Size } from "./protocol";
import type { Screen } from "./types";

const SCROLLBACK_LINES = 5000;
/** What OSC 10, 11 and 12 report: light on dark, as the HUD shows it. */
const COLOURS = { 10: "e5e5/e5e5/e5e5", 11: "0000/0000/0000", 12: "e5e5/e5e5/e5e5" };

export interface EmulatorListener {
  /** An answer to one of the program's queries. */
  reply(text: string): void;
  record(body: string): void;
}

interface Core {
  writeSync(data: string): void;
  coreService: { isCursorHidden: boolean };
}

/** The screen and scrollback as the program has drawn them. */
export class Emulator {
  private readonly xterm: Xterm;
  private readonly core: Core;
  private readonly serializer = new SerializeAddon();

  constructor(size: Size, listener: EmulatorListener) {
    const xterm = new Xterm({ ...size, scrollback: SCROLLBACK_LINES, allowProposedApi: true, logLevel: "off" });
    this.xterm = xterm;
    this.core = (xterm as unknown as { _core: Core })._core;
    xterm.loadAddon(new Unicode11Addon());
    xterm.loadAddon(this.serializer);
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
  }

  write(text: string): void {
    this.core.writeSync(text);
  }

  resize({ cols, rows }: Size): void {
    this.xterm.resize(cols, rows);
  }

  snapshot(): string {
    return `\x1bc${this.serializer.serialize()}`;
  }

  screen(): Omit<Screen, "guard"> {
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
    const cursor = { row: buffer.cursorY, col: buffer.cursorX, visible: !this.core.coreService.isCursorHidden };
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

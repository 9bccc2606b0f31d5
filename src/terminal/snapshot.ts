// xterm's serialize addon is not used: it loses the scroll region, saved cursor, pending wrap, mouse encoding, cursor
// shape and links, and bold after faint. Viewers would drift, and so would an emulator that is packed and rebuilt.
import type { Terminal as Xterm } from "@xterm/headless";
import { CSI, Painter } from "./painter";
import { type Charset, internals, type Page } from "./xterm-internals";

const TAB_WIDTH = 8;
const MOUSE_MODES = { none: 0, x10: 9, vt200: 1000, drag: 1002, any: 1003 };
const CURSOR_SHAPES = { block: 2, underline: 4, bar: 6 };
const SHIFTS = ["", "\x0e", "\x1bn", "\x1bo"];

const moveTo = (row: number, col: number): string => `${CSI}${row + 1};${col + 1}H`;
const drawsLines = (charset: Charset): boolean => charset?.q === "─";

/** Output that brings any terminal of the same size into this one's state, starting with a reset. */
export function snapshot(xterm: Xterm): string {
  const { cols, rows } = xterm;
  const core = internals(xterm);
  const { normal, alt, active } = core.buffers;
  const painter = new Painter(core, cols);

  function paint(page: Page, save: string): void {
    painter.page(page, page.ybase + rows);
    painter.output += tabStops(page, cols);
    if (page.scrollTop > 0 || page.scrollBottom < rows - 1) {
      painter.output += `${CSI}${page.scrollTop + 1};${page.scrollBottom + 1}r`;
    }
    painter.pen(page.savedCurAttrData.fg, page.savedCurAttrData.bg);
    painter.output += moveTo(Math.max(0, page.savedY - page.ybase), page.savedX);
    painter.output += drawsLines(page.savedCharset) ? `\x1b(0${save}\x1b(B` : save;
  }

  // Not every terminal's reset drops its scrollback.
  painter.output = `\x1bc${CSI}3J`;
  paint(normal, active === alt ? `${CSI}?1049h` : "\x1b7");
  if (active === alt) {
    painter.pen(0, 0);
    painter.output += `${CSI}r${CSI}2J`;
    paint(alt, "\x1b7");
  }
  painter.output += modes(xterm);

  // Only writing a cell leaves a wrap pending after it, or lets a combining mark that is yet to come join it.
  const line = active.lines.get(active.ybase + active.y);
  const row = active.y - (xterm.modes.originMode ? active.scrollTop : 0);
  const last = active.x - (active.x > 1 && line.getWidth(active.x - 2) === 2 ? 2 : 1);
  const joinable = core._inputHandler._parser.precedingJoinState !== 0 && last >= 0 && line.hasContent(last);
  if (active.x >= cols || joinable) {
    painter.output += moveTo(row, last);
    painter.cell(line, last);
  } else painter.output += moveTo(row, active.x);

  const { fg, bg, extended } = core._inputHandler._curAttrData;
  painter.pen(fg, bg, extended);
  const { glevel, charset, _charsets: charsets } = core._charsetService;
  for (const [level, slot] of [..."()*+"].entries()) {
    if (drawsLines(level === glevel ? charset : charsets[level])) painter.output += `\x1b${slot}0`;
  }
  return `${painter.output}${SHIFTS[glevel]}${xterm.modes.insertMode ? `${CSI}4h` : ""}`;
}

function tabStops({ tabs }: Page, cols: number): string {
  const columns = Array.from({ length: cols - 1 }, (_, index) => index + 1);
  if (columns.every((col) => Boolean(tabs[col]) === (col % TAB_WIDTH === 0))) return "";
  return `${CSI}3g${columns.map((col) => (tabs[col] ? `${CSI}${col + 1}G\x1bH` : "")).join("")}`;
}

function modes(xterm: Xterm): string {
  const { modes: on } = xterm;
  const { coreService, coreMouseService, _inputHandler: handler } = internals(xterm);
  const { cursorStyle, cursorBlink } = coreService.decPrivateModes;
  const set = [
    on.applicationCursorKeysMode && 1,
    on.originMode && 6,
    on.reverseWraparoundMode && 45,
    MOUSE_MODES[on.mouseTrackingMode],
    on.sendFocusMode && 1004,
    coreMouseService.activeEncoding === "SGR" && 1006,
    coreMouseService.activeEncoding === "SGR_PIXELS" && 1016,
    on.bracketedPasteMode && 2004,
    on.synchronizedOutputMode && 2026,
  ];
  return [
    ...set.map((mode) => mode && `${CSI}?${mode}h`),
    on.applicationKeypadMode && "\x1b=",
    !on.wraparoundMode && `${CSI}?7l`,
    xterm.options.convertEol && `${CSI}20h`,
    // A reset does not show the cursor in xterm.js.
    `${CSI}?25${coreService.isCursorHidden ? "l" : "h"}`,
    cursorStyle && `${CSI}${CURSOR_SHAPES[cursorStyle] - (cursorBlink ? 1 : 0)} q`,
    handler._windowTitle && `\x1b]2;${handler._windowTitle}\x07`,
  ]
    .filter(Boolean)
    .join("");
}

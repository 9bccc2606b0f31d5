import {
  BG_FLAGS,
  COLOUR,
  COLOUR_16,
  COLOUR_256,
  COLOUR_MODE,
  type Core,
  FG_FLAGS,
  HAS_EXTENDED,
  type Line,
  type Page,
  type Pen,
  PROTECTED,
  UNDERLINE,
  UNDERLINE_STYLE_SHIFT,
} from "./xterm-internals";

export const CSI = "\x1b[";

/** `base` is 30 for text, 40 for the background and 50 for underlines. */
function colour(value: number, base: number): string {
  const mode = value & COLOUR_MODE;
  const index = value & 0xff;
  if (mode === 0) return "";
  if (mode === COLOUR_16) return `;${index < 8 ? base + index : base + 52 + index}`;
  if (mode === COLOUR_256) return `;${base + 8};5;${index}`;
  return `;${base + 8};2;${(value >> 16) & 0xff};${(value >> 8) & 0xff};${index}`;
}

/** Collects the output that draws the emulator's cells on a terminal of the same size that was just reset. */
export class Painter {
  output = "";
  private fg = 0;
  private bg = 0;
  private underline = 0;
  private link = 0;

  constructor(
    private readonly core: Core,
    private readonly cols: number,
  ) {}

  pen(fg: number, bg: number, extended?: Pen["extended"]): void {
    const { _ext: underline = 0, urlId: link = 0 } = (bg & HAS_EXTENDED && extended) || {};
    if (link !== this.link) {
      const target = this.core._oscLinkService.getLinkData(link);
      this.output += `\x1b]8;${target?.id ? `id=${target.id}` : ""};${target?.uri ?? ""}\x1b\\`;
      this.link = link;
    }
    // Compared by bits: xterm keeps these signed in a pen and unsigned in a cell.
    if (((fg ^ this.fg) | (bg ^ this.bg) | (underline ^ this.underline)) === 0) return;
    let style = `0${colour(fg, 30)}${colour(bg, 40)}${colour(underline, 50)}`;
    for (const [flag, code] of FG_FLAGS) if (fg & flag) style += `;${code}`;
    for (const [flag, code] of BG_FLAGS) if (bg & flag) style += `;${code}`;
    const shape = (underline >> UNDERLINE_STYLE_SHIFT) & 7;
    if (fg & UNDERLINE) style += shape > 1 ? `;4:${shape}` : ";4";
    this.output += `${CSI}${style}m`;
    if ((bg | this.bg) & PROTECTED) this.output += `${CSI}${bg & PROTECTED ? 1 : 0}"q`;
    this.fg = fg;
    this.bg = bg;
    this.underline = underline;
  }

  cell(line: Line, col: number): void {
    const bg = line.getBg(col);
    this.pen(line.getFg(col), bg, bg & HAS_EXTENDED ? line._extendedAttrs[col] : undefined);
    this.output += line.getString(col) || " ";
  }

  /** Draws the scrollback and the screen, starting at the top left corner. */
  page({ lines }: Page, rowCount: number): void {
    for (let row = 0; row < rowCount; row++) {
      const line = lines.get(row);
      const filled = this.line(line);
      if (row === rowCount - 1) break;
      const next = lines.get(row + 1);
      if (next.isWrapped) this.wrap(line, next, filled);
      else {
        // A line that scrolls in takes the pen's background.
        if (this.bg & COLOUR) this.pen(0, 0);
        this.output += "\r\n";
      }
    }
  }

  private isDrawn(line: Line, col: number): boolean {
    return line.hasContent(col) !== 0 && col + line.getWidth(col) <= this.cols;
  }

  /** True when the last column was written, so that the next character wraps. */
  private line(line: Line): boolean {
    const end = Math.min(this.cols, line.length);
    let cursor = 0;
    for (let col = 0; col < end; ) {
      if (this.isDrawn(line, col)) {
        const width = line.getWidth(col);
        // A mark that stands alone would join the character before it, but for a move in between.
        if (cursor !== col || width === 0) this.output += `${CSI}${col + 1}G`;
        this.cell(line, col);
        cursor = col += width || 1;
        continue;
      }
      const start = col;
      const background = line.getBg(col) & COLOUR;
      do col++;
      while (col < end && (line.getBg(col) & COLOUR) === background && !this.isDrawn(line, col));
      if (background === 0) continue;
      this.erase(start, col - start, background);
      cursor = start;
    }
    return cursor === this.cols;
  }

  private erase(col: number, count: number, background: number): void {
    this.pen(0, background);
    this.output += `${CSI}${col + 1}G${CSI}${count}X`;
  }

  /** Only writing past the edge marks a line as continued, so where no cell does that, spaces do and are erased. */
  private wrap(line: Line, next: Line, filled: boolean): void {
    if (filled && next.hasContent(0) && next.getWidth(0) > 0 && !(next.getBg(0) & COLOUR)) return;
    this.pen(0, 0);
    this.output += `${filled ? "" : `${CSI}${this.cols}G `} \r${CSI}X`;
    if (filled) return;
    this.output += `${CSI}A`;
    this.erase(this.cols - 1, 1, line.getBg(this.cols - 1) & COLOUR);
    this.output += `${CSI}B\r`;
  }
}

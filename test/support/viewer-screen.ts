import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/headless";

/** A viewer's terminal, as the HUD has one. */
export function viewerScreen(size: { cols: number; rows: number }) {
  const xterm = new Terminal({ ...size, scrollback: 5000, allowProposedApi: true, logLevel: "off" });
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11";
  const core = xterm._core;

  function cells(buffer) {
    return Array.from({ length: buffer.length }, (_, row) => {
      const line = buffer.getLine(row);
      const described = [];
      for (let col = 0; col < xterm.cols; col += line.getCell(col).getWidth() || 1) {
        const cell = line.getCell(col);
        const chars = cell.getChars();
        const background = `${cell.getBgColorMode()}/${cell.getBgColor()}`;
        const flags = ["Bold", "Dim", "Italic", "Underline", "Inverse", "Blink", "Invisible", "Strikethrough"];
        const link = cell.hasExtendedAttrs() && core._oscLinkService.getLinkData(cell.extended.urlId)?.uri;
        const ink = [
          cell.getFgColor(),
          cell.getUnderlineStyle(),
          link || "",
          flags.filter((flag) => cell[`is${flag}`]()),
        ];
        described.push(chars.trim() ? `${chars} ${background} ${ink}` : background);
      }
      return `${row > 0 && line.isWrapped ? "+" : " "}${described.join("|")}`;
    });
  }

  return {
    xterm,
    write: (data: string | Uint8Array) => data.length > 0 && core.writeSync(data),
    text: () => {
      const buffer = xterm.buffer.active;
      return Array.from({ length: buffer.length }, (_, row) => buffer.getLine(row).translateToString(true)).join("\n");
    },
    /** All that a person could see, or that decides what their keys and mouse send. */
    appearance: () => ({
      normal: cells(xterm.buffer.normal),
      alternate: xterm.buffer.active.type === "alternate" && cells(xterm.buffer.alternate),
      cursor: [xterm.buffer.active.cursorY, xterm.buffer.active.cursorX, core.coreService.isCursorHidden],
      cursorStyle: core.coreService.decPrivateModes.cursorStyle,
      modes: { ...xterm.modes, mouseEncoding: core.coreMouseService.activeEncoding },
    }),
  };
}

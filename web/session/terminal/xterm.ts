import "@xterm/xterm/css/xterm.css";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { type ITerminalOptions, Terminal } from "@xterm/xterm";
import { guardErase } from "../../../src/terminal/erase-guard";
import { cell } from "../../data/cell";
import { token } from "../../design/theme";

/** Dark in both themes, because the host tells programs that they draw light on dark. */
const THEME = {
  background: "#0e0e0d",
  foreground: "#f0eee9",
  cursor: "#f0eee9",
  selectionBackground: "#35507a",
  black: "#282826",
  red: "#f58f84",
  green: "#74c596",
  yellow: "#f0b04c",
  blue: "#8db6f0",
  magenta: "#d3a0e8",
  cyan: "#72c7cf",
  white: "#cfccc4",
  brightBlack: "#8b887f",
  brightRed: "#ffb0a7",
  brightGreen: "#9be0b8",
  brightYellow: "#ffd083",
  brightBlue: "#b2d0fb",
  brightMagenta: "#e6c0f5",
  brightCyan: "#9fe2e8",
  brightWhite: "#faf9f6",
};

/** xterm measures a cell once, so the font has to be there first. One that fails to load leaves the fallback. */
export const fontLoaded = cell(false);
void Promise.allSettled(
  ["400", "600"].map((weight) => document.fonts.load(`${weight} 13px ${token("--font-mono")}`)),
).then(() => fontLoaded.set(true));

/** An emulator that lays text out as the host's does. */
export function openXterm(parent: HTMLElement, options: ITerminalOptions): Terminal {
  const xterm = new Terminal({
    allowProposedApi: true,
    fontFamily: token("--font-mono"),
    fontWeightBold: 600,
    lineHeight: 1.05,
    logLevel: "off",
    theme: THEME,
    ...options,
  });
  xterm.loadAddon(new Unicode11Addon());
  xterm.unicode.activeVersion = "11";
  guardErase(xterm);
  xterm.open(parent);
  return xterm;
}

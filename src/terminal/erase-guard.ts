import type { Terminal as Xterm } from "@xterm/headless";
import { internals } from "./xterm-internals";

/** Erasing up to the last cell throws in xterm 6.0, and is the same as erasing all. For the host's and the HUD's. */
export function guardErase(xterm: Pick<Xterm, "parser" | "cols" | "rows">): void {
  xterm.parser.registerCsiHandler({ final: "J" }, ([extent]) => {
    const { buffers, _inputHandler: handler } = internals(xterm as Xterm);
    const atEnd = buffers.active.x >= xterm.cols - 1 && buffers.active.y === xterm.rows - 1;
    return extent === 1 && atEnd && handler.eraseInDisplay({ params: [2] });
  });
}

import { type ReactNode, useEffect, useRef } from "react";
import type { Session } from "../../src/herd/wire";
import { useCell } from "../data/cell";
import { PtyLink } from "./terminal/pty-link";
import styles from "./terminal/terminal.module.css";
import { fontLoaded, openXterm } from "./terminal/xterm";

/** Below this the text cannot be read, so a wide terminal is cut off instead. */
const MIN_SCALE = 0.62;
/** A narrow terminal would otherwise dwarf its neighbours. */
const MAX_SCALE = 0.8;

/** Fills its tile in the grid. It only watches: it takes no input or focus, and never resizes the terminal. */
export function TerminalPreview({ session: { id, terminalId } }: { session: Session }): ReactNode {
  const ready = useCell(fontLoaded);
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const tile = box.current;
    if (!tile || !ready) return;
    // It draws with the DOM, since a page gets only a few WebGL contexts.
    const xterm = openXterm(tile, { fontSize: 13, scrollback: 0, disableStdin: true, cursorInactiveStyle: "none" });
    const link = new PtyLink(xterm, { id, passive: true }, xterm);
    const screen = tile.querySelector<HTMLElement>(".xterm-screen");

    /** Scales to the tile's width, and keeps the last written row in view. */
    function frame(): void {
      if (!tile || !screen) return;
      let rows = xterm.rows;
      while (
        rows > 1 &&
        !xterm.buffer.active
          .getLine(rows - 1)
          ?.translateToString()
          .trim()
      )
        rows--;
      const scale = Math.min(MAX_SCALE, Math.max(MIN_SCALE, tile.clientWidth / screen.offsetWidth));
      const excess = Math.max(0, (screen.offsetHeight * rows * scale) / xterm.rows - tile.clientHeight);
      screen.style.transform = `translateY(${-excess}px) scale(${scale})`;
    }
    xterm.onRender(frame);
    const observer = new ResizeObserver(frame);
    observer.observe(tile);
    return () => {
      observer.disconnect();
      link.close();
      xterm.dispose();
    };
  }, [id, terminalId, ready]);
  return (
    <div className={styles.pane}>
      <div ref={box} className={styles.preview} />
    </div>
  );
}

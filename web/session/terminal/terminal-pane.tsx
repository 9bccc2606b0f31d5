import { FitAddon } from "@xterm/addon-fit";
import type { Terminal } from "@xterm/xterm";
import { Search } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useCommands } from "../../app/commands";
import { useCell } from "../../data/cell";
import { TerminalKeys } from "../../phone/terminal-keys";
import { Button, IconButton } from "../../ui/button";
import { isTouch } from "../../ui/keyboard";
import { accelerate, bindKeys, linkify, scrollByTouch } from "./controls";
import { FindBar } from "./find-bar";
import { PtyLink } from "./pty-link";
import styles from "./terminal.module.css";
import { fontLoaded, openXterm } from "./xterm";

/** As much as the host keeps. */
const SCROLLBACK_LINES = 5000;
/** Time for the host to answer a resize of our own. */
const ANSWER_MS = 500;

interface TerminalPaneProps {
  id: string;
  /** The shell beside the agent. */
  shell?: boolean;
  isAgent?: boolean;
}

/** Give it a new `key` when the terminal is replaced. */
export function TerminalPane({ id, shell = false, isAgent = false }: TerminalPaneProps): ReactNode {
  const ready = useCell(fontLoaded);
  const box = useRef<HTMLDivElement>(null);
  const [attached, setAttached] = useState<{ xterm: Terminal; link: PtyLink }>();
  const [finding, setFinding] = useState(false);
  const [misfit, setMisfit] = useState(false);

  useEffect(() => {
    const parent = box.current;
    if (!parent || !ready) return;
    const xterm = openXterm(parent, {
      fontSize: isTouch() ? 12 : 13,
      scrollback: SCROLLBACK_LINES,
      macOptionClickForcesSelection: true,
      minimumContrastRatio: 4.5,
    });
    const fit = new FitAddon();
    xterm.loadAddon(fit);
    accelerate(xterm);
    linkify(xterm);
    scrollByTouch(xterm);
    bindKeys(xterm, { find: () => setFinding(true), isAgent });
    const room = (): { cols: number; rows: number } => fit.proposeDimensions() ?? xterm;
    const link = new PtyLink(xterm, { id, shell }, room());
    xterm.onData((text) => link.send(text));
    xterm.onBinary((text) => link.send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));

    let settling: ReturnType<typeof setTimeout>;
    function compareSizes(): void {
      clearTimeout(settling);
      const differs = (): boolean => xterm.cols !== room().cols || xterm.rows !== room().rows;
      if (differs()) settling = setTimeout(() => setMisfit(differs()), ANSWER_MS);
      else setMisfit(false);
    }
    xterm.onResize(compareSizes);
    const observer = new ResizeObserver(() => {
      link.resize(room());
      compareSizes();
    });
    observer.observe(parent);
    setAttached({ xterm, link });
    return () => {
      clearTimeout(settling);
      observer.disconnect();
      link.close();
      xterm.dispose();
    };
  }, [id, shell, isAgent, ready]);

  useCommands("Terminal", [
    { title: "Type in the terminal", keys: "i", run: () => attached?.xterm.focus() },
    { title: "Find in the terminal", icon: Search, keys: "/", run: () => setFinding(true) },
  ]);

  function stopFinding(): void {
    setFinding(false);
    if (!isTouch()) attached?.xterm.focus();
  }

  return (
    <>
      <div className={styles.pane}>
        <div ref={box} className={styles.screen} data-misfit={misfit} />
        <div className={styles.overlay}>
          {attached && <LinkState link={attached.link} misfit={misfit} />}
          {attached && finding ? (
            <FindBar xterm={attached.xterm} onClose={stopFinding} />
          ) : (
            <IconButton icon={Search} label="Find" className={styles.tool} onClick={() => setFinding(true)} />
          )}
        </div>
      </div>
      {attached && isTouch() && <TerminalKeys xterm={attached.xterm} />}
    </>
  );
}

function LinkState({ link, misfit }: { link: PtyLink; misfit: boolean }): ReactNode {
  const state = useCell(link.state);
  if (state === "lost") return <p role="status">Reconnecting. This screen is out of date, and takes no keys.</p>;
  if (state === "gone") return <p role="status">This terminal has closed.</p>;
  return misfit && <Button onClick={() => link.connect(true)}>Fit to this screen</Button>;
}

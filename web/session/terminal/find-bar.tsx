import { SearchAddon } from "@xterm/addon-search";
import type { Terminal } from "@xterm/xterm";
import { ChevronDown, ChevronUp, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { IconButton } from "../../ui/button";
import { SearchInput } from "../../ui/field";
import { isComposing } from "../../ui/keyboard";
import styles from "./terminal.module.css";

const decorations = {
  matchBackground: "#4d3b14",
  matchOverviewRuler: "#4d3b14",
  activeMatchBackground: "#8f5200",
  activeMatchColorOverviewRuler: "#8f5200",
};

export function FindBar({ xterm, onClose }: { xterm: Terminal; onClose(): void }): ReactNode {
  const search = useRef<SearchAddon>(null);
  const [text, setText] = useState("");
  const [found, setFound] = useState({ resultIndex: -1, resultCount: 0 });
  useEffect(() => {
    const addon = new SearchAddon();
    xterm.loadAddon(addon);
    addon.onDidChangeResults(setFound);
    search.current = addon;
    return () => addon.dispose();
  }, [xterm]);

  // The newest output is at the bottom, so the search goes upwards.
  const older = (term = text): unknown => search.current?.findPrevious(term, { decorations });
  const newer = (): unknown => search.current?.findNext(text, { decorations });

  function keyDown(event: KeyboardEvent): void {
    if (isComposing(event.nativeEvent) || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") onClose();
    else if (event.shiftKey) newer();
    else older();
  }

  return (
    <div className={styles.find} role="search" aria-label="Terminal">
      <SearchInput
        label="Find in the terminal"
        autoFocus
        value={text}
        onChange={({ target }) => {
          setText(target.value);
          older(target.value);
        }}
        onKeyDown={keyDown}
      />
      <output className="mono faint">{text && `${found.resultIndex + 1}/${found.resultCount}`}</output>
      <IconButton icon={ChevronUp} label="Earlier match" onClick={() => older()} />
      <IconButton icon={ChevronDown} label="Later match" onClick={newer} />
      <IconButton icon={X} label="Close the search" onClick={onClose} />
    </div>
  );
}

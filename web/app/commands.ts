// What can be done right now. The palette lists these, and the keyboard runs those that have keys.
import type { LucideIcon } from "lucide-react";
import { useEffect, useRef } from "react";
import { isComposing } from "../ui/keyboard";

export interface Command {
  title: string;
  icon?: LucideIcon;
  /** One key ("n", "?", "escape"), two in turn ("g h"), any digit ("1–9"), or with Ctrl or ⌘ ("mod+k", in a field too). */
  keys?: string;
  /** Only a shortcut: the palette leaves it out. */
  keyOnly?: boolean;
  run(key?: string): unknown;
}

export type GroupedCommand = Command & { group: string };

/** How long the first key of a pair waits for the second. */
const SEQUENCE_MS = 1500;

const sources = new Set<{ current: GroupedCommand[] }>();

/** Offers commands for as long as the component is mounted. The array need not be memoised. */
export function useCommands(group: string, commands: Command[]): void {
  const source = useRef<GroupedCommand[]>([]);
  useEffect(() => {
    source.current = commands.map((command) => ({ ...command, group }));
  });
  useEffect(() => {
    sources.add(source);
    return () => void sources.delete(source);
  }, []);
}

/** Those of the view come before those of the frame, and win a shared key. */
export function currentCommands(): GroupedCommand[] {
  const all = [...sources].flatMap((source) => source.current);
  const isGeneral = ({ group }: GroupedCommand): number => Number(group === "General" || group === "Go to");
  return all.sort((a, b) => isGeneral(a) - isGeneral(b));
}

/** Returns what stops listening. */
export function listenForShortcuts(): () => void {
  let first = { stroke: "", at: 0 };

  function keyDown(event: KeyboardEvent): void {
    if (!event.key || event.defaultPrevented || event.altKey || isComposing(event)) return;
    if (document.querySelector("dialog[open], [role=menu]:popover-open")) return;
    const withModifier = event.ctrlKey || event.metaKey;
    const typing = (event.composedPath()[0] as Element).closest?.("input, textarea, select, [contenteditable]");
    if (typing && !withModifier) return;
    const stroke = (withModifier ? "mod+" : "") + event.key.toLowerCase();
    const commands = currentCommands();
    const pair = event.timeStamp - first.at < SEQUENCE_MS ? `${first.stroke} ${stroke}` : null;
    const command =
      commands.find(({ keys }) => keys === pair) ??
      commands.find(({ keys }) => keys === stroke || (keys === "1–9" && /^[1-9]$/.test(stroke) && !event.repeat));
    first = { stroke: command ? "" : stroke, at: event.timeStamp };
    if (!command) return;
    event.preventDefault();
    command.run(event.key);
  }

  addEventListener("keydown", keyDown);
  return () => removeEventListener("keydown", keyDown);
}

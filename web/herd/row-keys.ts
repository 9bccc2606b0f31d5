// The selected row is the one that has the focus, so Tab, Enter and screen readers agree with these keys.
import type { Command } from "../app/commands";
import { herd } from "../data/connection";
import { archiveSession } from "./actions";

const selected = (): HTMLElement | null => document.activeElement?.closest("[data-row]") ?? null;

function move(by: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]")];
  const next = rows[Math.max(0, rows.findIndex((row) => row === selected()) + by)];
  next?.querySelector<HTMLElement>("[data-open]")?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: "nearest" });
}

function choose(key?: string): void {
  selected()?.querySelectorAll<HTMLElement>("[data-choice]")[Number(key) - 1]?.click();
}

function archive(): void {
  const entry = herd.entry(selected()?.dataset.row ?? "");
  if (entry) void archiveSession(entry.session);
}

export const moveCommands: Command[] = [
  { title: "Select the next row", keys: "j", keyOnly: true, run: () => move(1) },
  { title: "Select the previous row", keys: "k", keyOnly: true, run: () => move(-1) },
];

export const rowCommands: Command[] = [
  ...moveCommands,
  { title: "Choose one of its options", keys: "1–9", keyOnly: true, run: choose },
  { title: "Reply to its question", keys: "r", keyOnly: true, run: () => selected()?.querySelector("input")?.focus() },
  { title: "Archive it", keys: "e", keyOnly: true, run: archive },
];

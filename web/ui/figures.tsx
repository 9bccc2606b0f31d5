// Small values that are written the same way everywhere.
import { type ReactNode, useSyncExternalStore } from "react";
import type { DiffSize } from "../../src/herd/worktree/wire";
import { cell } from "../data/cell";
import { age, compact, moment, plural } from "../data/format";
import styles from "./figures.module.css";

const TICK_MS = 15_000;

const now = cell(Date.now());
setInterval(() => now.set(Date.now()), TICK_MS);
document.addEventListener("visibilitychange", () => now.set(Date.now()));

/** The time since `at`, kept current: "5m", or with `ago`, "5m ago". */
export function Age({ at, ago }: { at: number; ago?: boolean }): ReactNode {
  const text = useSyncExternalStore(now.subscribe, () => age(now.get() - at));
  return (
    <time dateTime={new Date(at).toISOString()} title={moment(at)}>
      {!ago ? text : text === "now" ? "just now" : `${text} ago`}
    </time>
  );
}

/** Lines added and removed; nothing when no file changed. */
export function DiffStat({ size }: { size: DiffSize | null }): ReactNode {
  if (!size || size.files === 0) return null;
  return (
    <span className={styles.diff} title={`${plural(size.files, "file")} changed`}>
      <span>+{compact(size.additions)}</span> <span>−{compact(size.deletions)}</span>
    </span>
  );
}

const KEY_NAMES: Record<string, string> = {
  mod: /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl",
  enter: "Enter",
  escape: "Esc",
};

/** A shortcut as `Command.keys` writes it. Hidden on a phone. */
export function Keys({ keys }: { keys: string }): ReactNode {
  return (
    <span className={`${styles.keys} desktop-only`}>
      {keys.split(" ").map((stroke, index) => (
        <kbd key={index}>
          {stroke
            .split("+")
            .map((key) => KEY_NAMES[key] ?? key.toUpperCase())
            .join(" ")}
        </kbd>
      ))}
    </span>
  );
}

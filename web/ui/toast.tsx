import { CircleAlert, X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import { cell, useCell } from "../data/cell";
import { Button, IconButton } from "./button";
import styles from "./toast.module.css";

interface Toast {
  id: number;
  text: string;
  failed?: boolean;
  action?: { title: string; run(): unknown };
}

/** Time to read two lines and reach for Undo. A failure stays until it is dismissed. */
const SHOWN_MS = 7000;
const MAX_SHOWN = 3;

const toasts = cell<Toast[]>([]);
let lastId = 0;

const dismiss = (id: number): void => toasts.set(toasts.get().filter((shown) => shown.id !== id));

export function toast(text: string, options: Pick<Toast, "failed" | "action"> = {}): void {
  const id = ++lastId;
  toasts.set([...toasts.get().filter((shown) => shown.text !== text), { id, text, ...options }].slice(-MAX_SHOWN));
  if (!options.failed) setTimeout(() => dismiss(id), SHOWN_MS);
}

/** Runs what the operator asked for. A failure becomes a toast, and the result undefined. */
export async function attempt<T>(work: () => Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    toast(errorMessage(error), { failed: true });
    return undefined;
  }
}

/** `attempt`, with a flag for disabling the control meanwhile. */
export function useAttempt(): [busy: boolean, run: typeof attempt] {
  const [busy, setBusy] = useState(false);
  function run<T>(work: () => Promise<T>): Promise<T | undefined> {
    setBusy(true);
    return attempt(work).finally(() => setBusy(false));
  }
  return [busy, run];
}

export function Toasts(): ReactNode {
  const shown = useCell(toasts);
  const ref = useRef<HTMLDivElement>(null);
  // Showing it anew lifts it above a dialog that has opened since.
  useLayoutEffect(() => {
    ref.current?.togglePopover(false);
    if (shown.length > 0) ref.current?.showPopover();
  }, [shown]);
  return (
    <div ref={ref} popover="manual" className={styles.toasts}>
      {shown.map(({ id, text, failed, action }) => (
        <div key={id} className={styles.toast} role={failed ? "alert" : "status"}>
          {failed && <CircleAlert aria-hidden />}
          <p>{text}</p>
          {action && (
            <Button
              onClick={() => {
                dismiss(id);
                action.run();
              }}
            >
              {action.title}
            </Button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={() => dismiss(id)} />
        </div>
      ))}
    </div>
  );
}

import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import { cell, useCell } from "../data/cell";
import { Button, IconButton } from "./button";
import styles from "./dialog.module.css";

interface DialogProps {
  title: string;
  onClose(): void;
  size?: "small" | "large";
  /** No heading and no padding. */
  bare?: boolean;
  children: ReactNode;
}

/** Modal while it is mounted, and a bottom sheet on a phone. Focus starts at the element with `data-autofocus`. */
export function Dialog({ title, onClose, size = "small", bare, children }: DialogProps): ReactNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
    return () => dialog?.close();
  }, []);
  return (
    <dialog
      ref={ref}
      className={styles.dialog}
      data-size={size}
      aria-label={title}
      onClose={(event) => event.target === ref.current && onClose()}
      onMouseDown={(event) => event.target === ref.current && onClose()}
    >
      {bare ? (
        children
      ) : (
        <div className={styles.body}>
          <div className={styles.heading}>
            <h2>{title}</h2>
            <IconButton icon={X} label="Close" onClick={onClose} />
          </div>
          {children}
        </div>
      )}
    </dialog>
  );
}

export function DialogActions({ children }: { children: ReactNode }): ReactNode {
  return <div className={styles.actions}>{children}</div>;
}

const shown = cell<ReactNode>(null);

/** Shows a dialog from anywhere, in place of any other that was opened this way. */
export function openDialog(render: (close: () => void) => ReactNode): void {
  const node = render(() => shown.get() === node && shown.set(null));
  shown.set(node);
}

export function DialogOutlet(): ReactNode {
  return useCell(shown);
}

/** Resolves with whether the operator agreed. `action` is the verb on the button. */
export function confirm(ask: { title: string; text: string; action: string; danger?: boolean }): Promise<boolean> {
  return new Promise((resolve) =>
    openDialog((close) => {
      function settle(agreed: boolean): void {
        close();
        resolve(agreed);
      }
      return (
        <Dialog title={ask.title} onClose={() => settle(false)}>
          <p className={styles.text}>{ask.text}</p>
          <DialogActions>
            <Button onClick={() => settle(false)}>Cancel</Button>
            <Button variant={ask.danger ? "danger" : "primary"} data-autofocus onClick={() => settle(true)}>
              {ask.action}
            </Button>
          </DialogActions>
        </Dialog>
      );
    }),
  );
}

// Typing into a terminal from an on-screen keyboard. Such keyboards compose and correct words in place, which xterm's
// hidden field sends twice or in halves. This field is a real one, and the terminal gets only what has changed in it.
import type { Terminal } from "@xterm/xterm";
import { type KeyboardEvent, type ReactNode, useEffect, useRef, useState } from "react";
import { Input } from "../ui/field";
import { isComposing } from "../ui/keyboard";
import { keysBetween, withControl } from "./edits";
import styles from "./terminal-keys.module.css";

/** By the name that a keyboard event gives the key. An arrow has the last letter of its sequence. */
const KEYS: Record<string, { face: string; label: string; text?: string; arrow?: string }> = {
  Escape: { face: "Esc", label: "Esc", text: "\x1b" },
  Tab: { face: "Tab", label: "Tab", text: "\t" },
  Control: { face: "Ctrl", label: "Ctrl" },
  ArrowLeft: { face: "←", label: "Left", arrow: "D" },
  ArrowDown: { face: "↓", label: "Down", arrow: "B" },
  ArrowUp: { face: "↑", label: "Up", arrow: "A" },
  ArrowRight: { face: "→", label: "Right", arrow: "C" },
  Enter: { face: "↵", label: "Enter", text: "\r" },
};

export function TerminalKeys({ xterm }: { xterm: Terminal }): ReactNode {
  const field = useRef<HTMLInputElement>(null);
  /** What the terminal has of the field's text. */
  const typed = useRef("");
  const [control, setControl] = useState(false);

  useEffect(() => {
    const redirect = (): void => field.current?.focus();
    xterm.textarea?.addEventListener("focus", redirect);
    return () => xterm.textarea?.removeEventListener("focus", redirect);
  }, [xterm]);

  function catchUp(): void {
    const text = field.current?.value ?? "";
    const keys = keysBetween(typed.current, text);
    typed.current = text;
    if (keys) xterm.input(keys);
  }

  /** After a key that is not text, the field no longer mirrors what stands before the cursor. */
  function startAfresh(): void {
    typed.current = "";
    if (field.current) field.current.value = "";
    setControl(false);
  }

  function press(name: string): void {
    const { text, arrow } = KEYS[name] ?? {};
    const prefix = control ? "[1;5" : xterm.modes.applicationCursorKeysMode ? "O" : "[";
    catchUp();
    if (name === "Control") return setControl(!control);
    xterm.input(text ?? `\x1b${prefix}${arrow}`);
    startAfresh();
  }

  function edited(composing: boolean): void {
    const text = field.current?.value ?? "";
    if (control && text.length > typed.current.length) {
      xterm.input(withControl([...text].at(-1) ?? ""));
      startAfresh();
    } else if (!composing) catchUp();
  }

  function keyDown(event: KeyboardEvent): void {
    const { key, ctrlKey } = event;
    if (isComposing(event.nativeEvent) || key === "Control") return;
    if (key in KEYS) press(key);
    else if (key === "Backspace" && !field.current?.value) xterm.input("\x7f");
    else if (ctrlKey && key.length === 1 && key !== "v") {
      xterm.input(withControl(key));
      startAfresh();
    } else return;
    event.preventDefault();
  }

  return (
    <div className={styles.keyboard}>
      <div className={styles.row} role="group" aria-label="Keys">
        {Object.entries(KEYS).map(([name, { face, label }]) => (
          <button
            key={name}
            type="button"
            aria-label={label}
            aria-pressed={name === "Control" ? control : undefined}
            // The field keeps the focus, and so the keyboard stays up.
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => {
              press(name);
              if (name === "Control") field.current?.focus();
            }}
          >
            {face}
          </button>
        ))}
      </div>
      <Input
        ref={field}
        aria-label="Type in the terminal"
        placeholder="Type in the terminal"
        autoCapitalize="off"
        spellCheck={false}
        enterKeyHint="send"
        onInput={(event) => edited((event.nativeEvent as InputEvent).isComposing)}
        onCompositionEnd={() => edited(false)}
        onKeyDown={keyDown}
        onPaste={(event) => {
          event.preventDefault();
          catchUp();
          xterm.paste(event.clipboardData.getData("text/plain"));
          startAfresh();
        }}
        onBlur={() => {
          catchUp();
          startAfresh();
        }}
      />
    </div>
  );
}

// The picture of a tab, which passes on the mouse, the keys and what is pasted.
import { type KeyboardEvent, type MouseEvent, type ReactNode, useEffect, useRef } from "react";
import { useCell } from "../data/cell";
import styles from "./browser.module.css";
import type { Remote } from "./remote";

const BUTTONS = ["left", "middle", "right"];

const modifiers = (event: KeyboardEvent | MouseEvent): number =>
  Number(event.altKey) + 2 * Number(event.ctrlKey || event.metaKey) + 8 * Number(event.shiftKey);

export function pressKey(remote: Remote, key: string, windowsVirtualKeyCode: number, more = {}): void {
  const text = key === "Enter" ? "\r" : [...key].length === 1 ? key : undefined;
  remote.tell("Input.dispatchKeyEvent", { type: "keyDown", key, windowsVirtualKeyCode, text, ...more });
  remote.tell("Input.dispatchKeyEvent", { type: "keyUp", key, windowsVirtualKeyCode, ...more });
}

export function Screen({ remote }: { remote: Remote }): ReactNode {
  const picture = useCell(remote.picture);
  const ref = useRef<HTMLDivElement>(null);

  useEffect(() => {
    const screen = ref.current;
    // React's own wheel listener is passive, and so could not keep the HUD from scrolling too.
    const wheel = (event: WheelEvent): void => {
      event.preventDefault();
      const { deltaX, deltaY } = event;
      remote.tell("Input.dispatchMouseEvent", {
        type: "mouseWheel",
        ...pointOf(event, screen, remote),
        deltaX,
        deltaY,
      });
    };
    screen?.addEventListener("wheel", wheel, { passive: false });
    return () => screen?.removeEventListener("wheel", wheel);
  }, [remote]);

  const mouse = (type: string) => (event: MouseEvent) => {
    const button = type === "mouseMoved" && event.buttons === 0 ? "none" : BUTTONS[event.button];
    const more = { button, buttons: event.buttons, clickCount: event.detail, modifiers: modifiers(event) };
    remote.tell("Input.dispatchMouseEvent", { type, ...pointOf(event, ref.current, remote), ...more });
  };

  function keyDown(event: KeyboardEvent<HTMLElement>): void {
    const { key, code, keyCode } = event;
    // AltGr comes as Ctrl and Alt, and types a character.
    const isShortcut = (event.ctrlKey || event.metaKey) && !event.altKey;
    event.stopPropagation();
    if (key === "Escape" && event.shiftKey) return event.currentTarget.blur();
    if (isShortcut && key.toLowerCase() === "v") return;
    event.preventDefault();
    const held = key.length === 1 && !isShortcut ? 0 : modifiers(event);
    pressKey(remote, key, keyCode, { code, modifiers: held, ...(isShortcut && { text: undefined }) });
  }

  return (
    <div
      ref={ref}
      className={styles.screen}
      role="application"
      aria-label="The page. Shift and Escape leaves it"
      tabIndex={0}
      onMouseDown={mouse("mousePressed")}
      onMouseUp={mouse("mouseReleased")}
      onMouseMove={mouse("mouseMoved")}
      onContextMenu={(event) => event.preventDefault()}
      onKeyDown={keyDown}
      onPaste={(event) => remote.tell("Input.insertText", { text: event.clipboardData.getData("text") })}
    >
      {picture ? <img src={picture.src} alt="" draggable={false} /> : <p className="faint">Waiting for the page…</p>}
    </div>
  );
}

function pointOf(event: { clientX: number; clientY: number }, screen: HTMLElement | null, remote: Remote) {
  const box = screen?.firstElementChild?.getBoundingClientRect() ?? new DOMRect(0, 0, 1, 1);
  const scale = (remote.picture.get()?.width ?? 0) / box.width;
  return { x: (event.clientX - box.x) * scale, y: (event.clientY - box.y) * scale };
}

// What a person's keys, fingers and clicks do in a terminal, besides typing.
import { WebLinksAddon } from "@xterm/addon-web-links";
import { WebglAddon } from "@xterm/addon-webgl";
import type { Terminal } from "@xterm/xterm";
import { copyText } from "../../ui/clipboard";
import { isComposing } from "../../ui/keyboard";

const IS_APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);

let hasGpu: boolean | undefined;

function probeGpu(): boolean {
  const probe = document.createElement("canvas").getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  if (!probe) return false;
  const name = probe.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? probe.RENDERER;
  const inSoftware = /SwiftShader|llvmpipe/.test(probe.getParameter(name));
  probe.getExtension("WEBGL_lose_context")?.loseContext();
  return !inSoftware;
}

/** Without a GPU, or once the browser takes it back, xterm draws with the DOM, which beats WebGL in software. */
export function accelerate(xterm: Terminal): void {
  if (!(hasGpu ??= probeGpu())) return;
  const webgl = new WebglAddon();
  webgl.onContextLoss(() => webgl.dispose());
  xterm.loadAddon(webgl);
}

/** A program can label a link as it likes, so its real address is shown on hover. xterm offers only http(s) links. */
export function linkify(xterm: Terminal): void {
  const activate = (_: MouseEvent, url: string): void => void window.open(url, "_blank", "noreferrer");
  xterm.loadAddon(new WebLinksAddon(activate));
  xterm.options.linkHandler = {
    activate,
    hover: (_, url) => xterm.element?.setAttribute("title", url),
    leave: () => xterm.element?.removeAttribute("title"),
  };
}

export function bindKeys(xterm: Terminal, { find, isAgent }: { find(): void; isAgent: boolean }): void {
  function actionFor({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): (() => unknown) | null {
    const letter = key.toLowerCase();
    if (letter === "f" && (metaKey || (ctrlKey && shiftKey))) return find;
    if (letter === "c" && ctrlKey && !IS_APPLE && xterm.hasSelection()) {
      return () => copyText(xterm.getSelection(), "the selection").then(() => xterm.clearSelection());
    }
    if (key === "Escape" && shiftKey) return () => xterm.blur();
    // Both agents read Alt+Enter as a new line.
    if (key === "Enter" && shiftKey && isAgent) return () => xterm.input("\x1b\r");
    return null;
  }
  xterm.attachCustomKeyEventHandler((event) => {
    if (isComposing(event)) return true;
    // Left to the browser, which pastes.
    if (event.key.toLowerCase() === "v" && event.ctrlKey && !event.altKey && !IS_APPLE) return false;
    const action = actionFor(event);
    if (!action) return true;
    event.preventDefault();
    if (event.type === "keydown") action();
    return false;
  });
}

/** xterm 6.0 scrolls only for a wheel. */
export function scrollByTouch(xterm: Terminal): void {
  const screen = xterm.element?.querySelector<HTMLElement>(".xterm-screen");
  if (!screen) return;
  let lastY = 0;
  screen.addEventListener("touchstart", ({ touches }) => (lastY = touches[0]?.clientY ?? 0), { passive: true });
  function move({ touches }: TouchEvent): void {
    const { clientX = 0, clientY = lastY } = touches[0] ?? {};
    const rowPx = (screen?.offsetHeight ?? 0) / xterm.rows;
    const rows = Math.trunc((lastY - clientY) / rowPx);
    lastY -= rows * rowPx;
    if (xterm.buffer.active.type === "normal") return xterm.scrollLines(rows);
    const wheel = { clientX, clientY, deltaY: Math.sign(rows), deltaMode: WheelEvent.DOM_DELTA_LINE, bubbles: true };
    for (let row = 0; row < Math.abs(rows); row++) screen?.dispatchEvent(new WheelEvent("wheel", wheel));
  }
  screen.addEventListener("touchmove", move, { passive: true });
}

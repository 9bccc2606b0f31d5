import { navigate } from "wouter/use-browser-location";
import { isTouch } from "../ui/keyboard";

/** More than a browser's own bars take when they slide in. */
const MIN_KEYBOARD_PX = 150;

/** Called once when the page starts, before the login. */
export function registerPhone(): void {
  if (isTouch()) followKeyboard();
  // Only HTTPS and localhost have service workers. Where a browser refuses one, Settings says that push is off.
  if (!("serviceWorker" in navigator)) return;
  navigator.serviceWorker.register("/sw.js").catch(() => {});
  navigator.serviceWorker.addEventListener("message", ({ data }) => navigate(data.path));
}

/** Fits the page above the on-screen keyboard, which on iOS covers it, and marks the page while the keyboard is up. */
function followKeyboard(): void {
  const root = document.documentElement;
  let full = { width: innerWidth, height: innerHeight };
  function update(): void {
    if (!visualViewport || visualViewport.scale > 1.01) return;
    if (innerWidth !== full.width || innerHeight > full.height) full = { width: innerWidth, height: innerHeight };
    const typing = document.activeElement?.matches("input, textarea") ?? false;
    const up = typing && full.height - visualViewport.height > MIN_KEYBOARD_PX;
    root.toggleAttribute("data-keyboard", up);
    root.style.height = up ? `${visualViewport.height}px` : "";
    if (up) scrollTo(0, 0);
  }
  visualViewport?.addEventListener("resize", update);
  visualViewport?.addEventListener("scroll", update);
}

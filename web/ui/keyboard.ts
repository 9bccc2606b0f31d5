/** Safari ends a composition before the Enter that confirms it, and marks that key only by this code. */
const IME_KEY_CODE = 229;

/** Whether this key belongs to an input method, such as the Enter that confirms Japanese text. */
export function isComposing(event: KeyboardEvent): boolean {
  return event.isComposing || event.keyCode === IME_KEY_CODE;
}

/** Whether the keyboard is on screen, where there is no Shift+Enter. */
export function isTouch(): boolean {
  return matchMedia("(pointer: coarse)").matches;
}

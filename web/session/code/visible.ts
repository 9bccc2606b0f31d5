const HIDDEN = /\r(?!\n)|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const CONTROL_PICTURES = 0x2400;

function picture(character: string): string {
  const code = character.charCodeAt(0);
  return code < 0x20
    ? String.fromCharCode(CONTROL_PICTURES + code)
    : `‹U+${code.toString(16).toUpperCase().padStart(4, "0")}›`;
}

/** Shows control characters and direction overrides, which would otherwise hide or reorder what a reviewer reads. */
export function visible(text: string): string {
  return text.replace(HIDDEN, picture);
}

/** The same for a file's name, in which a line break or a tab is odd too. */
export function visiblePath(path: string): string {
  return visible(path.replace(/[\t\n\r]/g, picture));
}

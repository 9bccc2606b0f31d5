const graphemes = new Intl.Segmenter();

const split = (text: string): string[] => Array.from(graphemes.segment(text), ({ segment }) => segment);

/** The keys that turn a line which reads `before` into one which reads `after`, with the cursor at its end. */
export function keysBetween(before: string, after: string): string {
  const [from, to] = [split(before), split(after)];
  let same = 0;
  while (same < from.length && from[same] === to[same]) same++;
  return "\x7f".repeat(from.length - same) + to.slice(same).join("");
}

/** What a key types with Ctrl held. */
export function withControl(key: string): string {
  if (key === " ") return "\0";
  return /^[@-_a-z]$/.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key;
}

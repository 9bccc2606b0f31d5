const OPENING = /^([ \t>]*)(`{3,})[ \t]*suggestion[ \t]*$/;
const FENCE = /^[ \t]*(`{3,})([^`]*)$/;

/** The replacement lines of a comment's first suggestion block; null when there is none, or its end is in doubt. */
export function parseSuggestion(body: string): string[] | null {
  if (!body.includes("suggestion")) return null;
  const lines = body.split(/\r?\n/);
  const start = lines.findIndex((line) => OPENING.test(line));
  const [, prefix = "", opening] = OPENING.exec(lines[start] ?? "") ?? [];
  if (!opening) return null;

  const replacement: string[] = [];
  let innerFences = 0;
  for (const raw of lines.slice(start + 1)) {
    const line = withoutPrefix(raw, prefix);
    const [, fence, label = ""] = FENCE.exec(line) ?? [];
    if (fence) {
      if (label.trim() === "suggestion") return null;
      if (fence.length >= opening.length && !label.trim()) return innerFences % 2 === 0 ? replacement : null;
      innerFences++;
    }
    replacement.push(line);
  }
  return null;
}

/** A blank line in a quote or an indented block carries only part of the prefix. */
function withoutPrefix(line: string, prefix: string): string {
  let shared = 0;
  while (shared < prefix.length && line[shared] === prefix[shared]) shared++;
  return line.slice(shared);
}

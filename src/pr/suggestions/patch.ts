const CONTEXT_LINES = 3;

export interface Replacement {
  path: string;
  /** Counted from 1, both included. */
  startLine: number;
  endLine: number;
  lines: string[];
}

/** Lines with their endings. */
export function fileLines(content: string): string[] {
  return content.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** What takes the place of the replaced lines, with the file's own line endings. */
export function replacementLines(file: string[], { startLine, endLine, lines }: Replacement): string[] {
  const bare = file.map((line) => line.replace(/\r?\n$/, ""));
  const kept = withoutEchoes(
    lines,
    bare.slice(0, startLine - 1),
    bare.slice(startLine - 1, endLine),
    bare.slice(endLine),
  );
  const sample = file.slice(0, endLine).findLast((line) => line.endsWith("\n"));
  const ending = sample?.endsWith("\r\n") ? "\r\n" : "\n";
  const endsOpen = !file[endLine - 1]?.endsWith("\n");
  return kept.map((line, index) => (endsOpen && index === kept.length - 1 && line ? line : line + ending));
}

/**
 * Review bots often repeat the lines around their range. An echo is dropped only from a suggestion longer than its
 * range, and only where the range does not itself begin or end that way, so that a second `}` survives.
 */
function withoutEchoes(lines: string[], before: string[], replaced: string[], after: string[]): string[] {
  const same = (a: string[], b: string[]): boolean => a.length === b.length && a.every((line, at) => line === b[at]);
  const longestEcho = (kept: string[], isEcho: (count: number) => boolean): number => {
    let count = Math.max(0, kept.length - replaced.length);
    while (count > 0 && !isEcho(count)) count--;
    return count;
  };
  const leading = longestEcho(lines, (count) => {
    const head = lines.slice(0, count);
    return same(head, before.slice(-count)) && !same(head, replaced.slice(0, count));
  });
  const rest = lines.slice(leading);
  const trailing = longestEcho(rest, (count) => {
    const tail = rest.slice(-count);
    return same(tail, after.slice(0, count)) && !same(tail, replaced.slice(-count));
  });
  return rest.slice(0, rest.length - trailing);
}

/** A diff for `git apply` that puts `added` in the place of `count` lines from index `start`. */
export function unifiedDiff(path: string, file: string[], start: number, count: number, added: string[]): string {
  const from = Math.max(0, start - CONTEXT_LINES);
  const before = file.slice(from, start);
  const after = file.slice(start + count, start + count + CONTEXT_LINES);
  const range = (changed: number): string => {
    const length = before.length + changed + after.length;
    return `${length === 0 ? 0 : from + 1},${length}`;
  };
  const mark = (sign: string, lines: string[]): string =>
    lines
      .map((line) => (line.endsWith("\n") ? sign + line : `${sign}${line}\n\\ No newline at end of file\n`))
      .join("");
  return [
    `--- ${quotePath(`a/${path}`)}\n+++ ${quotePath(`b/${path}`)}\n@@ -${range(count)} +${range(added.length)} @@\n`,
    mark(" ", before),
    mark("-", file.slice(start, start + count)),
    mark("+", added),
    mark(" ", after),
  ].join("");
}

function quotePath(path: string): string {
  const escaped = path.replace(/["\\\x00-\x1f\x7f]/g, (char) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`);
  if (escaped !== path) return `"${escaped}"`;
  return path.includes(" ") ? `${path}\t` : path;
}

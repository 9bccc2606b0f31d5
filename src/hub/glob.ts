// Decides whether two sets of globs can name the same file. It imports nothing, so the hook and the board can use it.

/** One character out of some ranges of code points, or `*`. */
type Token = "*" | [from: number, to: number][];

/** `**`, a literal name, or tokens, with a second reading that only a literal name is tried against. */
type Segment = string | [Token[], ...Token[][]];

interface Pattern {
  segments: Segment[];
  /** The literal segments that it starts with. */
  prefix: string[];
}

export interface Area {
  include: Pattern[];
  /** From globs that start with `!`. */
  exclude: Pattern[];
}

/** Far above real use, and low enough that comparing two claims stays quick. */
export const MAX_ALTERNATIVES = 512;

const LAST_CODE_POINT = 0x10ffff;
const SLASH = 47;
const GROUP = /\{([^{}]*,[^{}]*)\}|([@?])\(([^()]*)\)/;
const NUMBER_RANGE = /\{(\d{1,4})\.\.(\d{1,4})\}/g;
const TOKEN = /[*+!]\([^()]*\)|\*+|\[[!^]?\]?[^\]]*\]|[^]/gu;

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** Every choice of a glob's `{a,b}`, `@(a|b)` and `?(a|b)`, stopping once there are too many. */
function alternatives(glob: string): string[] {
  const counted = glob.replace(NUMBER_RANGE, (_, from: string, to: string) => {
    const length = Math.min(Math.abs(+to - +from), MAX_ALTERNATIVES) + 1;
    const width = from.startsWith("0") ? from.length : 0;
    return `{${Array.from({ length }, (_, n) => `${Math.min(+from, +to) + n}`.padStart(width, "0"))},${from}}`;
  });
  const seen = new Set([counted]);
  const found: string[] = [];
  for (const stack = [counted]; stack.length > 0 && found.length <= MAX_ALTERNATIVES; ) {
    const text = stack.pop() as string;
    const group = GROUP.exec(text);
    if (!group) found.push(text);
    else {
      const choices = group[1]?.split(",") ?? [...(group[3] ?? "").split("|"), ...(group[2] === "?" ? [""] : [])];
      for (const choice of choices) {
        const next = text.slice(0, group.index) + choice + text.slice(group.index + group[0].length);
        if (!seen.has(next)) stack.push(next);
        seen.add(next);
      }
    }
  }
  // A comma that is left joins a list, or is part of a name.
  return found.flatMap((text) => (text.includes(",") ? [text, ...text.split(/\s*,\s*/).filter(Boolean)] : text));
}

function literalTokens(text: string): Token[] {
  return Array.from(text, (char): Token => [[char.codePointAt(0) as number, char.codePointAt(0) as number]]);
}

function classToken(text: string): Token {
  const negated = /^\[[!^]./.test(text) && text.length > 3;
  const ranges = [...text.slice(negated ? 2 : 1, -1).matchAll(/([^])(?:-([^]))?/gu)]
    .map(([, from = "", to = from]): [number, number] => [from.codePointAt(0) as number, to.codePointAt(0) as number])
    .filter(([from, to]) => from <= to);
  if (!negated) return ranges;
  const gaps: [number, number][] = [];
  let next = 1;
  for (const [from, to] of [...ranges, [SLASH, SLASH] as const].sort((a, b) => a[0] - b[0])) {
    if (from > next) gaps.push([next, from - 1]);
    next = Math.max(next, to + 1);
  }
  return [...gaps, [next, LAST_CODE_POINT]];
}

function parseSegment(text: string): Segment {
  if (text === "**" || !/[*?]|\[.+\]|[+!]\(.*\)/.test(text)) return text;
  const parts = text.match(TOKEN) ?? [];
  const read = (brackets: (part: string) => Token[]): Token[] =>
    parts.flatMap((part): Token[] => {
      if (part === "?") return [[[1, LAST_CODE_POINT]]];
      // `*(…)`, `+(…)` and `!(…)` are widened to `*`, which can only add a warning.
      if (part.startsWith("*") || /^[+!]\(/.test(part)) return ["*"];
      return part.startsWith("[") && part.length > 1 ? brackets(part) : literalTokens(part);
    });
  const asClasses = read((part) => [classToken(part)]);
  // `[id]` is also a real name, in web frameworks that route by folder.
  return text.includes("[") ? [asClasses, read(literalTokens)] : [asClasses];
}

function toPattern(segments: Segment[]): Pattern {
  const wild = segments.findIndex((segment) => typeof segment !== "string" || segment === "**");
  return { segments, prefix: (wild < 0 ? segments : segments.slice(0, wild)) as string[] };
}

function parsePattern(text: string): Pattern {
  const names: string[] = [];
  for (const name of text.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== "." && !(name === "**" && names.at(-1) === "**")) names.push(name);
  }
  const segments = names.map(parseSegment);
  const last = segments.at(-1) ?? "";
  // A plain name with no dot may be a folder, and then claims what is in it.
  const folder = text.endsWith("/") || (typeof last === "string" && !last.includes("."));
  return toPattern(folder && last !== "**" ? [...segments, "**"] : segments);
}

/** Globs are anchored at the repository's root and ignore case. */
export function parseGlobs(globs: string[]): Area {
  const area: Area = { include: [], exclude: [] };
  for (const glob of globs) {
    const text = fold(glob.trim()).replaceAll("\\", "/");
    const excluded = /^!(?!\()/.test(text);
    if (area.include.length + area.exclude.length > MAX_ALTERNATIVES) break;
    area[excluded ? "exclude" : "include"].push(...alternatives(excluded ? text.slice(1) : text).map(parsePattern));
  }
  if (area.include.length === 0) area.include.push(parsePattern("**"));
  return area;
}

/** One file, whose name may hold any character. */
export function parsePath(path: string): Area {
  const names = fold(path).split("/");
  return {
    include: [{ segments: names.map((name) => (name === "**" ? [literalTokens(name)] : name)), prefix: names }],
    exclude: [],
  };
}

/** Whether two sequences, in which `any` stands for a run of items, can spell the same thing. */
function sequencesMeet<T>(a: T[], b: T[], any: T, itemsMeet: (x: T, y: T) => boolean): boolean {
  let row = new Uint8Array(b.length + 2);
  row[0] = 1;
  for (let i = 0; ; i++) {
    const below = new Uint8Array(b.length + 2);
    const x = a[i];
    for (let j = 0; j <= b.length; j++) {
      if (!row[j]) continue;
      const y = b[j];
      if (x === any || y === any) {
        // The run ends here, or takes in the other side's item, which must be one that something matches.
        if (y !== undefined && (y === any || itemsMeet(y, y))) row[j + 1] = 1;
        if (x !== undefined && (x === any || itemsMeet(x, x))) below[j] = 1;
      } else if (x !== undefined && y !== undefined && itemsMeet(x, y)) below[j + 1] = 1;
    }
    if (i === a.length) return row[b.length] === 1;
    if (!below.includes(1)) return false;
    row = below;
  }
}

function tokensMeet(x: Token, y: Token): boolean {
  return x !== "*" && y !== "*" && x.some(([from, to]) => y.some((other) => from <= other[1] && other[0] <= to));
}

function segmentsMeet(x: Segment, y: Segment): boolean {
  if (x === y) return true;
  if (typeof x === "string") return typeof y !== "string" && segmentsMeet(y, x);
  if (typeof y !== "string") return sequencesMeet<Token>(x[0], y[0], "*", tokensMeet);
  return x.some((tokens) => sequencesMeet<Token>(tokens, literalTokens(y), "*", tokensMeet));
}

function isLiteral(pattern: Pattern): boolean {
  return pattern.prefix.length === pattern.segments.length;
}

function startsWith(names: string[], start: string[]): boolean {
  return start.every((name, index) => names[index] === name);
}

function patternsMeet(a: Pattern, b: Pattern): boolean {
  const [short, long] = a.prefix.length <= b.prefix.length ? [a, b] : [b, a];
  if (!startsWith(long.prefix, short.prefix)) return false;
  // A name with a dot is a folder after all when the other side spells out a path through it.
  if (isLiteral(short) || (isLiteral(long) && long.prefix.length === short.prefix.length)) return true;
  return sequencesMeet<Segment>(a.segments, b.segments, "**", segmentsMeet);
}

/** True only when it is certain that `exclusion` takes out all of `pattern`. */
function covers(exclusion: Pattern, pattern: Pattern): boolean {
  if (isLiteral(pattern)) return patternsMeet(exclusion, pattern);
  const wholeFolder = exclusion.segments.length === exclusion.prefix.length + 1 && exclusion.segments.at(-1) === "**";
  if (wholeFolder) return startsWith(pattern.prefix, exclusion.prefix);
  return JSON.stringify(exclusion.segments) === JSON.stringify(pattern.segments);
}

export function areasOverlap(a: Area, b: Area): boolean {
  const exclusions = [...a.exclude, ...b.exclude];
  const counts = (pattern: Pattern): boolean => !exclusions.some((exclusion) => covers(exclusion, pattern));
  return a.include.some((one) => b.include.some((other) => patternsMeet(one, other) && counts(one) && counts(other)));
}

/** Whether `globs` take in one file. Most start with plain folders that rule it out without being parsed. */
export function globsMatch(globs: string[], path: string): boolean {
  const folded = fold(path);
  const mayMatch = (glob: string): boolean =>
    /\.\.|,/.test(glob) || folded.startsWith(fold(/^([\w-]+\/)*/.exec(glob)?.[0] ?? ""));
  return globs.some(mayMatch) && areasOverlap(parseGlobs(globs), parsePath(path));
}

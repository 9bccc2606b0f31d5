// Decides whether two sets of globs can name the same file. The hook loads it, so it imports next to nothing.
import { type Ranges, type WordSet, WordSets } from "./word-sets";

/** `*(a|b)`, `+(a|b)` or `!(a|b)`. */
interface Group {
  operator: string;
  choices: Token[][];
}

/** One character out of some ranges of code points, or a run of characters. */
type Token = Ranges | "*" | Group;

/** `**`, a literal name, or tokens, with a second reading that only a literal name is tried against. */
type Segment = string | [Token[], ...Token[][]];

interface Pattern {
  segments: Segment[];
  /** The literal segments that it starts with. */
  prefix: string[];
  hasGroup?: boolean;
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
const NAME_CHARS: Ranges = [
  [1, SLASH - 1],
  [SLASH + 1, LAST_CODE_POINT],
];
const GROUP = /\{([^{}]*,[^{}]*)\}|([@?])\(([^()]*)\)/;
const NUMBER_RANGE = /\{(\d{1,4})\.\.(\d{1,4})\}/g;
const RUN_GROUP = /([*+!])\(((?:[@?]\([^()]*\)|[^()])*)\)/g;
/** Any other name without a dot may be a folder. */
const KNOWN_FILE =
  /^((Brew|Caddy|Container|Docker|Gem|Jenkins|[Jj]ust|[Mm]ake|Pip|Pod|Proc|Rake|Vagrant)file|AUTHORS|BUILD|CHANGELOG|CODEOWNERS|COPYING|LICEN[CS]E|NOTICE|README|VERSION|WORKSPACE|gradlew|mvnw)$/;
const TOKEN = /[*+!]\([^()]*\)|(?:\*(?!\([^()]*\)))+|\[[!^]?\]?[^\]]*\]|[^]/gu;

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

/** Every choice of a glob's `{a,b}`, `@(a|b)` and `?(a|b)`, stopping once there are too many. */
function choicesOf(glob: string): string[] {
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
  return found;
}

function alternatives(glob: string): string[] {
  // The choices within `!(*.{js,ts})` stay together: apart, each would take in the other's files.
  const flat = glob.replace(RUN_GROUP, (whole, operator: string, inner: string) => {
    const choices = choicesOf(inner);
    return choices.length > MAX_ALTERNATIVES ? whole : `${operator}(${choices.join("|")})`;
  });
  // A comma that is left joins a list, or is part of a name.
  return choicesOf(flat).flatMap((text) =>
    text.includes(",") ? [text, ...text.split(/\s*,\s*/).filter(Boolean)] : text,
  );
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
  const read = (brackets: (part: string) => Token[], source = text): Token[] =>
    (source.match(TOKEN) ?? []).flatMap((part): Token[] => {
      if (part === "?") return [NAME_CHARS];
      if (/^[*+!]\(/.test(part)) {
        const choices = [...new Set(part.slice(2, -1).split("|"))];
        return [{ operator: part.charAt(0), choices: choices.map((choice) => read(brackets, choice)) }];
      }
      if (part.startsWith("*")) return ["*"];
      return part.startsWith("[") && part.length > 1 ? brackets(part) : literalTokens(part);
    });
  const asClasses = read((part) => [classToken(part)]);
  // `[id]` is also a real name, in web frameworks that route by folder.
  return text.includes("[") ? [asClasses, read(literalTokens)] : [asClasses];
}

function toPattern(segments: Segment[]): Pattern {
  const wild = segments.findIndex((segment) => typeof segment !== "string" || segment === "**");
  const hasGroup = segments.some(
    (it) => typeof it !== "string" && it[0].some((token) => token !== "*" && isRun(token)),
  );
  return { segments, prefix: (wild < 0 ? segments : segments.slice(0, wild)) as string[], hasGroup };
}

function parsePattern(text: string): Pattern {
  const names: string[] = [];
  for (const name of text.split("/")) {
    if (name === "..") names.pop();
    else if (name !== "" && name !== "." && !(name === "**" && names.at(-1) === "**")) names.push(name);
  }
  const segments = names.map((name) => parseSegment(fold(name)));
  const last = segments.at(-1) ?? "";
  // A plain name with no dot may be a folder, and then claims what is in it.
  const folder =
    text.endsWith("/") || (typeof last === "string" && !last.includes(".") && !KNOWN_FILE.test(names.at(-1) ?? ""));
  return toPattern(folder && last !== "**" ? [...segments, "**"] : segments);
}

/** Globs are anchored at the repository's root and ignore case. */
export function parseGlobs(globs: string[]): Area {
  const area: Area = { include: [], exclude: [] };
  for (const glob of globs) {
    const text = glob.trim().replaceAll("\\", "/");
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

/** Whether two sequences, in which some items stand for any run of items, can spell the same thing. */
function sequencesMeet<T>(a: T[], b: T[], isAny: (x?: T) => boolean, itemsMeet: (x: T, y: T) => boolean): boolean {
  let row = new Uint8Array(b.length + 2);
  row[0] = 1;
  for (let i = 0; ; i++) {
    const below = new Uint8Array(b.length + 2);
    const x = a[i];
    for (let j = 0; j <= b.length; j++) {
      if (!row[j]) continue;
      const y = b[j];
      if (isAny(x) || isAny(y)) {
        // The run ends here, or takes in the other side's item, which must be one that something matches.
        if (y !== undefined && (isAny(y) || itemsMeet(y, y))) row[j + 1] = 1;
        if (x !== undefined && (isAny(x) || itemsMeet(x, x))) below[j] = 1;
      } else if (x !== undefined && y !== undefined && itemsMeet(x, y)) below[j + 1] = 1;
    }
    if (i === a.length) return row[b.length] === 1;
    if (!below.includes(1)) return false;
    row = below;
  }
}

function isRun(token?: Token): boolean {
  return token !== undefined && !Array.isArray(token);
}

function tokensMeet(x: Token, y: Token): boolean {
  return (x as Ranges).some(([from, to]) => (y as Ranges).some((other) => from <= other[1] && other[0] <= to));
}

function segmentsMeet(x: Segment, y: Segment): boolean {
  if (x === y) return true;
  if (typeof x === "string") return typeof y !== "string" && segmentsMeet(y, x);
  if (typeof y !== "string") return sequencesMeet<Token>(x[0], y[0], isRun, tokensMeet);
  return x.some((tokens) => sequencesMeet<Token>(tokens, literalTokens(y), isRun, tokensMeet));
}

function isLiteral(pattern: Pattern): boolean {
  return pattern.prefix.length === pattern.segments.length;
}

function startsWith(names: string[], start: string[]): boolean {
  return start.every((name, index) => names[index] === name);
}

/** Quick, and exact but for groups, which it reads as `*`. */
function patternsMeet(a: Pattern, b: Pattern): boolean {
  const [short, long] = a.prefix.length <= b.prefix.length ? [a, b] : [b, a];
  if (!startsWith(long.prefix, short.prefix)) return false;
  // A name with a dot is a folder after all when the other side spells out a path through it.
  if (isLiteral(short) || (isLiteral(long) && long.prefix.length === short.prefix.length)) return true;
  return sequencesMeet<Segment>(a.segments, b.segments, (segment) => segment === "**", segmentsMeet);
}

/** The paths that `pattern` takes in, each with a slash after every name. */
function pathsOf(sets: WordSets, { segments }: Pattern, readings: number): WordSet {
  const [char, slash] = [sets.chars(NAME_CHARS), sets.chars([[SLASH, SLASH]])];
  const anyRun = sets.repeat(char);
  const anyName = sets.sequence([char, anyRun]);
  const spell = (tokens: Token[]): WordSet => sets.sequence(tokens.map(ofToken));
  function ofToken(token: Token): WordSet {
    if (token === "*") return anyRun;
    if (Array.isArray(token)) return sets.chars(token);
    const once = sets.any(token.choices.map(spell));
    if (token.operator === "!") return sets.not(once);
    return token.operator === "*" ? sets.repeat(once) : sets.sequence([once, sets.repeat(once)]);
  }
  const ofSegment = (segment: Segment): WordSet[] => {
    if (segment === "**") return [sets.repeat(sets.sequence([anyName, slash]))];
    if (typeof segment === "string") return [...literalTokens(segment).map(ofToken), slash];
    return [sets.all([anyName, sets.any(segment.slice(0, readings).map(spell))]), slash];
  };
  return sets.sequence(segments.flatMap(ofSegment));
}

function asFolder(pattern: Pattern): Pattern {
  return isLiteral(pattern) ? { ...pattern, segments: [...pattern.segments, "**"] } : pattern;
}

/** Whether a path is left to two patterns that meet, once groups are read in full and exclusions are taken out. */
function leavesPath(pair: [Pattern, Pattern], exclusions: Pattern[], search: () => WordSets): boolean {
  const met = exclusions.filter((exclusion) => pair.every((pattern) => patternsMeet(exclusion, pattern)));
  if (met.length === 0 && !pair.some(({ hasGroup }) => hasGroup)) return true;
  const goesThrough = (other: Pattern, { segments, prefix }: Pattern): boolean =>
    other.segments.length > segments.length && startsWith(other.prefix, prefix);
  const both = pair.map((pattern) => (pair.some((other) => goesThrough(other, pattern)) ? asFolder(pattern) : pattern));
  const file = both.find(isLiteral);
  if (file && met.some((exclusion) => !exclusion.hasGroup && !goesThrough(exclusion, file))) return false;
  const sets = search();
  const paths = (pattern: Pattern): WordSet => pathsOf(sets, pattern, file ? 2 : 1);
  const anyPath = paths(toPattern([[["*"]], "**"]));
  return sets.mayHaveWord(sets.all([anyPath, ...both.map(paths), sets.not(sets.any(met.map(asFolder).map(paths)))]));
}

/** Verdicts that took a search. Each call of an agent compares the same claims again. */
const searched = new WeakMap<Area, WeakMap<Area, boolean>>();

export function areasOverlap(a: Area, b: Area): boolean {
  const known = searched.get(a)?.get(b);
  if (known !== undefined) return known;
  const exclusions = [...a.exclude, ...b.exclude];
  let sets: WordSets | undefined;
  const search = (): WordSets => (sets ??= new WordSets());
  const verdict = a.include.some((one) =>
    b.include.some((other) => patternsMeet(one, other) && leavesPath([one, other], exclusions, search)),
  );
  if (sets) searched.set(a, (searched.get(a) ?? new WeakMap()).set(b, verdict));
  return verdict;
}

/** Whether `globs` take in one file. Most start with plain folders that rule it out without being parsed. */
export function globsMatch(globs: string[], path: string): boolean {
  const folded = fold(path);
  const mayMatch = (glob: string): boolean =>
    /\.\.|,/.test(glob) || folded.startsWith(fold(/^([\w-]+\/)*/.exec(glob)?.[0] ?? ""));
  return globs.some(mayMatch) && areasOverlap(parseGlobs(globs), parsePath(path));
}

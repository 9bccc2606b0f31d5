// An epic's children and their order, from the forge's sub-issues or from the parent's body.
import { truncate } from "../../base/text";
import { findReferences, type Reference } from "../../forge/issues/references";
import type { Issue, Link } from "../../forge/issues/types";

type Named = Pick<Link, "number" | "foreignRepo">;

/** As it was written: with repeats, and with edges that lead nowhere. */
export interface Outline {
  source: "native" | "markdown";
  entries: { child: Named; blockedBy: Named[] }[];
  warnings: string[];
}

export interface Graph {
  source: Outline["source"];
  children: { number: number; blockedBy: number[] }[];
  warnings: string[];
}

const FENCE = /^\s*(`{3,}|~{3,})\s*([^\s`]*)[^`]*$/;
const BULLET = /^\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)?(?:\[[ xX]?\]\s*)?/;
const TICK_BOX = /^\s*(?:[-*+]|\d{1,9}[.)])\s+\[[ xX]?\]/;
const ARROW = /<-+|←|&lt;-+/;
/** Words after an edge, which may name other issues. */
const REMARK = /\([^()]*\)|\s(?:[-–—#]+|\/\/)\s.*/g;
const MAX_LINE_CHARS = 2000;

/** Null for an issue that is not an epic. */
export function outlineOf(parent: Pick<Issue, "body" | "subIssues">, slug: string): Outline | null {
  if (parent.subIssues.length > 0) {
    return { source: "native", entries: parent.subIssues.map((child) => ({ child, blockedBy: [] })), warnings: [] };
  }
  if (!/epic-dag|\[[ x]?\]/i.test(parent.body)) return null;
  const { drawn, prose } = splitBody(parent.body);
  const outline: Outline = { source: "markdown", entries: [], warnings: [] };
  for (const line of drawn) {
    const [left = "", ...rights] = plain(line, slug).split(ARROW);
    const child = leadingReference(left, slug);
    const blockedBy = findReferences(rights.join(",").replace(REMARK, ""), slug);
    if (child && rights.length < 2 && !/(?:-+>|→)\s*#/.test(left)) outline.entries.push({ child, blockedBy });
    else if (findReferences(line, slug).length > 0) {
      outline.warnings.push(`"${truncate(line.trim(), 80)}" was left out. Write "#14" or "#14 <- #12, #13".`);
    }
  }
  if (outline.entries.length + outline.warnings.length > 0) return outline;
  const ticked = prose.filter((line) => TICK_BOX.test(line));
  const children = ticked.flatMap((line) => leadingReference(plain(line, slug), slug) ?? []);
  return children.length > 0 ? { ...outline, entries: children.map((child) => ({ child, blockedBy: [] })) } : null;
}

/** The lines in `epic-dag` fences, and those in no fence at all. */
function splitBody(body: string): { drawn: string[]; prose: string[] } {
  const [drawn, prose]: [string[], string[]] = [[], []];
  let fence: { mark: string; isGraph: boolean } | null = null;
  for (const whole of body.replace(/<!--[^]*?(?:-->|$)/g, "").split(/\r\n?|\n/)) {
    const line = whole.slice(0, MAX_LINE_CHARS);
    const [, mark, info = ""] = FENCE.exec(line.trim()) ?? [];
    if (mark && !fence) fence = { mark, isGraph: info.toLowerCase() === "epic-dag" };
    else if (fence && !info && mark?.startsWith(fence.mark)) fence = null;
    else if (!fence) prose.push(line);
    else if (fence.isGraph) drawn.push(line);
  }
  return { drawn, prose };
}

/** Without its bullet and emphasis, and with each link reduced to the issue that it names. */
function plain(line: string, slug: string): string {
  const named = (_: string, text: string, url: string): string => (findReferences(url, slug).length > 0 ? url : text);
  return line
    .replace(BULLET, "")
    .replace(/\[([^[\]]*)\]\(([^()\s]*)\)/g, named)
    .replace(/[*`]|~~|<(?=https?:)/g, "");
}

function leadingReference(text: string, slug: string): Reference | null {
  const [first] = findReferences(text.trim(), slug);
  return first?.start === 0 ? first : null;
}

export function namedChildren(outline: Outline | null): number[] {
  return [...new Set(outline?.entries.flatMap(({ child }) => (child.foreignRepo ? [] : child.number)))];
}

/** `find` gives a child, or undefined for a number that is not an issue. */
export function graphOf(
  parent: number,
  outline: Outline,
  find: (number: number) => Pick<Issue, "blockedBy"> | undefined,
): Graph {
  const warnings = new Set(outline.warnings);
  const name = ({ number, foreignRepo }: Named): string => `${foreignRepo ?? ""}#${number}`;
  const edges = new Map<number, Named[]>();
  for (const { child, blockedBy } of outline.entries) {
    const issue = child.foreignRepo ? undefined : find(child.number);
    if (child.foreignRepo) warnings.add(`${name(child)} is in another repository, and was left out.`);
    else if (child.number === parent) warnings.add(`#${parent} is the epic itself, and was left out.`);
    else if (!issue) warnings.add(`${name(child)} is not an issue, and was left out.`);
    else {
      const native = outline.source === "native" ? (issue.blockedBy ?? []) : [];
      edges.set(child.number, [...(edges.get(child.number) ?? []), ...blockedBy, ...native]);
    }
  }
  const children = [...edges].map(([number, named]) => {
    const kept = new Set<number>();
    for (const blocker of named) {
      if (blocker.foreignRepo || !edges.has(blocker.number)) {
        warnings.add(`#${number} waits for ${name(blocker)}, which is not in the epic. That was ignored.`);
      } else if (blocker.number === number) warnings.add(`#${number} waits for itself. That was ignored.`);
      else kept.add(blocker.number);
    }
    return { number, blockedBy: [...kept] };
  });
  const cycle = findCycle(new Map(children.map(({ number, blockedBy }) => [number, blockedBy])));
  if (cycle) warnings.add(`These wait for each other, so none can start: ${cycle.map((it) => `#${it}`).join(" <- ")}.`);
  return { source: outline.source, children, warnings: [...warnings] };
}

/** A path that ends where it began, or null. */
export function findCycle<Key>(edges: Map<Key, Key[]>): Key[] | null {
  const cleared = new Set<Key>();
  const visit = (key: Key, path: Key[]): Key[] | null => {
    if (path.includes(key)) return [...path.slice(path.indexOf(key)), key];
    if (cleared.has(key)) return null;
    for (const next of edges.get(key) ?? []) {
      const cycle = visit(next, [...path, key]);
      if (cycle) return cycle;
    }
    cleared.add(key);
    return null;
  };
  for (const key of edges.keys()) {
    const cycle = visit(key, []);
    if (cycle) return cycle;
  }
  return null;
}

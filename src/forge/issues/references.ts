// How people name issues and labels in text.
import type { RepoRef } from "../facts";

/** `#12`, `owner/repo#12` or an issue's address. */
const REFERENCE = String.raw`(?:https?://[^\s()<>\[\]]{1,200}?/([\w.-]{1,100}/[\w.-]{1,100})/issues/|(?<![\w./&-])([\w.-]{1,100}/[\w.-]{1,100})?#)([1-9]\d{0,8})(?!\w)`;
const CLOSING = /\b(?:clos(?:e[sd]?)|fix(?:e[sd])?|resolve[sd]?):?[ \t]+(\S+)/gi;

export interface Reference {
  number: number;
  foreignRepo: string | null;
  /** Where it starts and ends in the text. */
  start: number;
  end: number;
}

export function slugOf({ owner, name }: Pick<RepoRef, "owner" | "name">): string {
  return `${owner}/${name}`;
}

/** Null for the repository itself. */
export function foreignTo(slug: string, other: string | undefined): string | null {
  return other && other.toLowerCase() !== slug.toLowerCase() ? other : null;
}

export function findReferences(text: string, slug: string): Reference[] {
  return [...text.matchAll(new RegExp(REFERENCE, "g"))].map((match) => ({
    number: Number(match[3]),
    foreignRepo: foreignTo(slug, match[1] ?? match[2]),
    start: match.index,
    end: match.index + match[0].length,
  }));
}

/** The repository's issues that a pull request with this text closes. */
export function closedBy(text: string, slug: string): number[] {
  const named = [...text.matchAll(CLOSING)].flatMap(([, word = ""]) => findReferences(word, slug).slice(0, 1));
  return named.filter(({ start, foreignRepo }) => start === 0 && !foreignRepo).map(({ number }) => number);
}

export function hasLabel({ labels }: { labels: string[] }, label: string): boolean {
  return labels.some((it) => it.toLowerCase() === label.toLowerCase());
}

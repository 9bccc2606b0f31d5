// Which of a repository's sessions conflict, with each other and with their base.
import { type MergePlace, mergeInMemory, type Pair, type Verdict } from "./merge";
import type { Scan } from "./mirror";

export const BASE = "base";

export interface Contender {
  id: string;
  scan: Scan;
  /** Tries at one task are meant to differ, and only one of them lands. */
  variantGroup: string | null;
}

/** `b` may be `BASE`. `files` is null where git could not tell. */
export interface Finding {
  a: string;
  b: string;
  files: string[] | null;
}

// A pass looks at every pair, and only one scan is new.
const pathSets = new WeakMap<Scan, Set<string>>();
const meetings = new WeakMap<Scan, WeakMap<Scan, string[]>>();

function touched(scan: Scan): Set<string> {
  const paths = pathSets.get(scan) ?? new Set([...scan.changed, ...scan.folders]);
  pathSets.set(scan, paths);
  return paths;
}

/** Folders count because a file may take a folder's place, and a folder may be moved from under a new file. */
function meeting(one: Scan, other: Scan): string[] {
  const within = (from: Scan, to: Scan): string[] => from.changed.filter((path) => touched(to).has(path));
  const known = meetings.get(one) ?? new WeakMap<Scan, string[]>();
  const paths = known.get(other) ?? [...new Set([...within(one, other), ...within(other, one)])];
  meetings.set(one, known.set(other, paths));
  return paths;
}

export class Judge {
  /** By the two commits. It holds only what the last judgement needed. */
  private verdicts = new Map<string, Verdict>();

  async judge(place: MergePlace, contenders: Contender[]): Promise<Finding[]> {
    const working = contenders.filter(({ scan }) => scan.changed.length > 0);
    const behind = working.filter(({ scan }) => scan.fork !== place.base);
    const rivals = working.flatMap((a, index) =>
      working
        .slice(index + 1)
        .filter((b) => a.variantGroup === null || a.variantGroup !== b.variantGroup)
        .map((b) => ({ a, b, shared: meeting(a.scan, b.scan) }))
        .filter(({ shared }) => shared.length > 0),
    );
    await this.learn(place, [
      ...behind.map(({ scan }): Pair => [scan.commit, place.base]),
      ...rivals.map(({ a, b }): Pair => [a.scan.commit, b.scan.commit]),
    ]);

    const filesOf = (pair: Pair, otherwise: string[]): string[] | null => {
      const verdict = this.verdicts.get(pair.join());
      return !verdict ? null : verdict.clean ? [] : verdict.files.length > 0 ? verdict.files : otherwise;
    };
    const withBase = new Map(behind.map(({ id, scan }) => [id, filesOf([scan.commit, place.base], scan.changed)]));
    // One that started from a newer base carries its changes too, and a conflict with those is not its doing.
    const isFromBase = (file: string, one: Contender, other: Contender): boolean =>
      one.scan.fork !== other.scan.fork && !touched(other.scan).has(file) && !!withBase.get(one.id)?.includes(file);
    const findings = [
      ...[...withBase].map(([a, files]) => ({ a, b: BASE, files })),
      ...rivals.map(({ a, b, shared }) => {
        const files = filesOf([a.scan.commit, b.scan.commit], shared);
        return {
          a: a.id,
          b: b.id,
          files: files?.filter((it) => !isFromBase(it, a, b) && !isFromBase(it, b, a)) ?? null,
        };
      }),
    ];
    return findings.filter(({ files }) => files?.length !== 0);
  }

  private async learn(place: MergePlace, pairs: Pair[]): Promise<void> {
    const unknown = pairs.filter((pair) => !this.verdicts.has(pair.join()));
    const merged = await mergeInMemory(place, unknown);
    const fresh = new Map(unknown.map((pair, index) => [pair.join(), merged[index]]));
    this.verdicts = new Map(
      pairs.flatMap((pair) => {
        const verdict = this.verdicts.get(pair.join()) ?? fresh.get(pair.join());
        return verdict ? [[pair.join(), verdict]] : [];
      }),
    );
  }
}

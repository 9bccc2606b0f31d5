// Regular sets of words with intersection and complement, by Brzozowski's derivatives. Equal sets are built once,
// which is what makes the search for a member end.

export type Ranges = [from: number, to: number][];

export interface WordSet {
  id: number;
  kind: "chars" | "then" | "repeat" | "any" | "all" | "not";
  parts: WordSet[];
  ranges: Ranges;
  hasEmptyWord: boolean;
  /** By character, what may follow it. */
  after: Map<number, WordSet>;
}

/** Some tens of milliseconds. A claim with a dozen exclusions takes a few thousand. */
const MAX_STEPS = 100_000;

export class WordSets {
  private readonly known = new Map<string, WordSet>();
  private steps = 0;
  private readonly none = this.chars([]);
  private readonly emptyWord = this.repeat(this.none);
  private readonly everything = this.not(this.none);

  chars(ranges: Ranges): WordSet {
    return this.make("chars", [], false, ranges);
  }

  sequence(parts: WordSet[]): WordSet {
    return parts.reduceRight((rest, first) => this.join(first, rest), this.emptyWord);
  }

  repeat(part: WordSet): WordSet {
    return this.make("repeat", [part], true);
  }

  not(part: WordSet): WordSet {
    return this.make("not", [part], !part.hasEmptyWord);
  }

  any(parts: WordSet[]): WordSet {
    return this.combine("any", parts, this.none, this.everything);
  }

  all(parts: WordSet[]): WordSet {
    return this.combine("all", parts, this.everything, this.none);
  }

  /** False only when the set is proved empty. */
  mayHaveWord(start: WordSet): boolean {
    const seen = new Set([this.none, start]);
    for (const stack = [start]; stack.length > 0; ) {
      const set = stack.pop() as WordSet;
      if (set.hasEmptyWord || this.steps > MAX_STEPS) return true;
      for (const char of this.boundaries(set, new Set([1]))) {
        const rest = this.after(set, char);
        if (!seen.has(rest)) stack.push(rest);
        seen.add(rest);
      }
    }
    return false;
  }

  private make(kind: WordSet["kind"], parts: WordSet[], hasEmptyWord: boolean, ranges: Ranges = []): WordSet {
    const key = `${kind} ${parts.map(({ id }) => id)} ${ranges}`;
    const set = this.known.get(key) ?? { id: this.known.size, kind, parts, ranges, hasEmptyWord, after: new Map() };
    this.known.set(key, set);
    return set;
  }

  private join(first: WordSet, rest: WordSet): WordSet {
    if (first === this.none) return first;
    return first === this.emptyWord ? rest : this.make("then", [first, rest], first.hasEmptyWord && rest.hasEmptyWord);
  }

  private combine(kind: "any" | "all", given: WordSet[], neutral: WordSet, decisive: WordSet): WordSet {
    if (given.includes(decisive)) return decisive;
    const flat = given.flatMap((part) => (part.kind === kind ? part.parts : part));
    const parts = [...new Set(flat)].filter((part) => part !== neutral).sort((a, b) => a.id - b.id);
    if (parts.length < 2) return parts[0] ?? neutral;
    return this.make(
      kind,
      parts,
      parts[kind === "any" ? "some" : "every"]((part) => part.hasEmptyWord),
    );
  }

  /** The first character of each run of characters that `set` treats alike. */
  private boundaries({ kind, parts, ranges }: WordSet, found: Set<number>): Set<number> {
    this.steps++;
    for (const [from, to] of ranges) found.add(from).add(to + 1);
    for (const part of parts) {
      this.boundaries(part, found);
      if (kind === "then" && !part.hasEmptyWord) break;
    }
    return found;
  }

  private after(set: WordSet, char: number): WordSet {
    this.steps++;
    const rest = set.after.get(char) ?? this.derive(set, char);
    set.after.set(char, rest);
    return rest;
  }

  private derive(set: WordSet, char: number): WordSet {
    const { kind, parts, ranges } = set;
    if (kind === "chars") return ranges.some(([from, to]) => from <= char && char <= to) ? this.emptyWord : this.none;
    if (kind === "any" || kind === "all") return this[kind](parts.map((part) => this.after(part, char)));
    const [first, rest] = parts as [WordSet, WordSet];
    if (kind === "not")
      return this.after(first, char) === this.everything ? this.none : this.not(this.after(first, char));
    if (kind === "repeat") return this.join(this.after(first, char), set);
    const within = this.join(this.after(first, char), rest);
    return first.hasEmptyWord ? this.any([within, this.after(rest, char)]) : within;
  }
}

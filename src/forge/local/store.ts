// The pull requests of one repository, each in a small file of its own.
import { globSync } from "node:fs";
import { join } from "node:path";
import { readTextFile, writePrivateFile } from "../../base/files";
import { forgeFault } from "../faults";
import type { PrHeader } from "../types";

export interface StoredPr extends Omit<PrHeader, "id" | "url" | "author" | "headRepo"> {
  lifecycleChangedAt: number | null;
  comments: { body: string; createdAt: number }[];
  /** The commit that the base is about to be moved to, so that a crash cannot hide a merge. */
  landing: string | null;
}

export class PrStore {
  private readonly prs = new Map<number, StoredPr>();

  constructor(private readonly dir: string) {
    for (const name of globSync("*.json", { cwd: dir })) {
      const pr = JSON.parse(readTextFile(join(dir, name)) ?? "") as StoredPr;
      this.prs.set(pr.number, pr);
    }
  }

  find(number: number): StoredPr | undefined {
    return this.prs.get(number);
  }

  get(number: number): StoredPr {
    const pr = this.find(number);
    if (!pr) throw forgeFault("forge_not_found", `The repository has no pull request #${number}.`);
    return pr;
  }

  open(): StoredPr[] {
    return [...this.prs.values()].filter(({ state }) => state === "OPEN").sort((a, b) => a.number - b.number);
  }

  hasMerged(base: string): boolean {
    return this.prs.values().some((pr) => pr.state === "MERGED" && pr.baseRefName === base);
  }

  add(pr: Omit<StoredPr, "number">): StoredPr {
    return this.save({ ...pr, number: this.prs.keys().reduce((most, number) => Math.max(most, number), 0) + 1 });
  }

  change(number: number, changes: Partial<StoredPr>): StoredPr {
    const [before, after] = [this.get(number), { ...this.get(number), ...changes }];
    return Bun.deepEquals(before, after) ? before : this.save(after);
  }

  private save(pr: StoredPr): StoredPr {
    writePrivateFile(join(this.dir, `${pr.number}.json`), JSON.stringify(pr));
    this.prs.set(pr.number, pr);
    return pr;
  }
}

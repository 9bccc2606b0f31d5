// The rules of all repositories, and what the operator does with them. Only `approve` brings a rule into force.
import { Fault } from "../../base/errors";
import { git, tryGit } from "../../base/git";
import { log } from "../../base/log";
import { Serial } from "../../base/serial";
import { DAY_MS, type Parts } from "../parts";
import { commitStaged, openOrWithdraw, readBase } from "../publish";
import type { Shelf } from "../shelf";
import type { Learning } from "../wire";
import { dueToRetire, ruleLine } from "./rules";

const STALE_MS = 3 * DAY_MS;

export class Book {
  private readonly serial = new Serial();

  constructor(
    private readonly parts: Parts,
    readonly shelf: Shelf<Learning>,
  ) {}

  of(repoPath: string): Learning[] {
    return this.shelf.all().filter((it) => it.repoPath === repoPath);
  }

  pending(): Learning[] {
    return this.shelf.all().filter(({ status }) => status === "proposed");
  }

  async put(learning: Learning): Promise<Learning> {
    await this.shelf.put(learning);
    this.announce();
    return learning;
  }

  announce(): void {
    this.parts.herd.context.events.publish("learnings:update", { pending: this.pending().length });
  }

  async approve(id: string, rule?: string): Promise<Learning> {
    const learning = this.expect(id, "proposed");
    const old = this.shelf.get(learning.replaces ?? "");
    const approved = await this.put({ ...learning, status: "active", rule: rule ?? learning.rule });
    if (old?.status === "active") await this.retire(old.id);
    return approved;
  }

  dismiss(id: string): Promise<Learning> {
    return this.put({ ...this.expect(id, "proposed"), status: "dismissed" });
  }

  retire(id: string): Promise<Learning> {
    return this.put({ ...this.expect(id, "active"), status: "retired" });
  }

  restore(id: string): Promise<Learning> {
    return this.put({ ...this.expect(id, "retired"), status: "active", ineffectiveCount: 0 });
  }

  /** Opens a pull request that adds the rule to CLAUDE.md, and to AGENTS.md where there is one. */
  promote(id: string): Promise<Learning> {
    return this.serial.run(id, async () => {
      const learning = this.expect(id, "active");
      const { repoPath } = learning;
      const { forge, base, tip } = await readBase(this.parts, repoPath);
      const title = "docs: add a house rule";
      const commit = await commitStaged(this.parts, { repoPath, parent: tip, message: title }, async (inIndex) => {
        for (const name of ["CLAUDE.md", "AGENTS.md"]) {
          const [mode, , blob] = (await git(repoPath, ["ls-tree", tip, name])).split(/\s/);
          if (mode ? !mode.startsWith("100") : name !== "CLAUDE.md") continue;
          const { bytes } = blob ? await tryGit(repoPath, ["cat-file", "blob", blob]) : { bytes: new Uint8Array() };
          const text = Buffer.from(bytes).toString();
          if (text.includes(ruleLine(learning))) continue;
          const added = Buffer.from(addition(text, ruleLine(learning)));
          const made = await inIndex(["hash-object", "-w", "--stdin"], Buffer.concat([bytes, added]));
          await inIndex(["update-index", "--add", "--cacheinfo", `${mode || "100644"},${made},${name}`]);
        }
      });
      if (!commit) throw new Fault(409, "already_promoted", "CLAUDE.md has this rule already, or is a link.");
      const branch = `shepherd/learning-${id}-${tip.slice(0, 8)}`;
      const body = `An approved house rule:\n\n${ruleLine(learning)}`;
      const { number, url } = await openOrWithdraw({ repoPath, forge, base, branch, commit }, { title, body });
      const promotion = { number, url, merged: false };
      return this.put({ ...(this.shelf.get(id) ?? learning), status: "promoted", promotion });
    });
  }

  async sweep(): Promise<void> {
    const { herd, pulls } = this.parts;
    for (const { id, lastEvidenceAt } of this.pending()) {
      if (lastEvidenceAt < herd.now() - STALE_MS) await this.shelf.remove(id);
    }
    for (const own of Map.groupBy(this.shelf.all(), (it) => it.repoPath).values()) {
      for (const { id } of dueToRetire(own)) await this.retire(id);
    }
    for (const learning of this.shelf.all()) {
      const { promotion, repoPath } = learning;
      if (!promotion || promotion.merged) continue;
      try {
        const { state } = await (await pulls.forges.of(repoPath)).readHeader(promotion.number);
        if (state === "MERGED") await this.put({ ...learning, promotion: { ...promotion, merged: true } });
        if (state === "CLOSED") await this.put({ ...learning, status: "active", promotion: null });
      } catch (error) {
        log.warn(`Reading the pull request of the rule ${learning.id} failed`, error);
      }
    }
    this.announce();
  }

  private expect(id: string, status: Learning["status"]): Learning {
    const learning = this.shelf.get(id);
    if (!learning) throw new Fault(404, "learning_not_found", `There is no learning ${id}.`);
    if (learning.status === status) return learning;
    throw new Fault(
      409,
      "wrong_status",
      `The learning ${id} is ${learning.status}, and this needs one that is ${status}.`,
    );
  }
}

/** What to append, so that the line ends up under a last heading "House rules". */
function addition(text: string, line: string): string {
  const heading = "## House rules";
  const isLast = text.match(/^#+ .*/gm)?.at(-1) === heading;
  const added = `${/[^\n]$/.test(text) ? "\n" : ""}${isLast ? "" : `${text && "\n"}${heading}\n\n`}${line}\n`;
  return text.includes("\r\n") ? added.replaceAll("\n", "\r\n") : added;
}

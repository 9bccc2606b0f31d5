// The conflicts that stand, and what each agent has been told of them.
import { sql } from "kysely";
import type { Migration } from "../../../base/database";
import { fenceUntrusted } from "../../../base/text";
import { someOf } from "../../../hub/client/render-messages";
import type { Herd } from "../../herd";
import { designation } from "../../sessions/record";
import type { Conflict } from "../wire";
import { BASE, type Finding } from "./judge";

/** `a` is the older session. */
interface Standing {
  a: string;
  b: string;
  files: string[];
  /** By session, the files that its agent has heard of. */
  told: Record<string, string[]>;
}

declare module "../../../base/database" {
  interface Tables {
    /** `facts` is the rest of a `Standing`, as JSON. */
    conflicts: { a: string; b: string; facts: string };
  }
}

export const conflictMigrations: Migration[] = [
  {
    name: "conflicts-1",
    up: (db) =>
      sql`CREATE TABLE conflicts (a TEXT NOT NULL, b TEXT NOT NULL, facts TEXT NOT NULL, PRIMARY KEY (a, b))`.execute(
        db,
      ),
  },
];

const FILES_NAMED = 10;
const PARTIES_NAMED = 10;

const keyOf = ({ a, b }: { a: string; b: string }): string => `${a} ${b}`;

export class Conflicts {
  private readonly standing = new Map<string, Standing>();

  constructor(private readonly herd: Herd) {}

  async load(): Promise<void> {
    for (const { a, b, facts } of await this.herd.context.db.selectFrom("conflicts").selectAll().execute()) {
      this.standing.set(keyOf({ a, b }), { a, b, ...JSON.parse(facts) });
    }
  }

  list(): Conflict[] {
    return [...this.standing.values()]
      .filter((row) => this.isCurrent(row))
      .map(({ a, b, files }) => ({ a: this.nameOf(a), b: this.nameOf(b), files }))
      .sort((one, other) => keyOf(one).localeCompare(keyOf(other), "en", { numeric: true }));
  }

  /** Replaces what is known of the sessions `judged`. Where git could not tell, the last verdict stays. */
  replace(judged: Set<string>, findings: Finding[]): Promise<void> {
    return this.inTurn(async () => {
      const found = new Set(findings.map(keyOf));
      const ended = [...this.standing.values()].filter(
        (row) => !this.isCurrent(row) || (judged.has(row.a) && !found.has(keyOf(row))),
      );
      for (const row of ended) await this.remove(row);
      let changed = ended.length > 0;
      for (const { a, b, files } of findings) {
        const before = this.standing.get(keyOf({ a, b }));
        if (!files || Bun.deepEquals(files, before?.files)) continue;
        await this.store({ a, b, files, told: before?.told ?? {} });
        changed = true;
        if (!before) await this.chronicle(a, b, files);
      }
      if (changed) this.herd.context.events.publish("conflicts:changed", { conflicts: this.list() });
    });
  }

  /** What the session's agent has not heard yet, which from now on counts as told. */
  takeNews(id: string, nameOnHub: (id: string) => string | undefined): Promise<string | null> {
    return this.inTurn(async () => {
      const news = [...this.standing.values()]
        .filter((row) => (row.a === id || row.b === id) && this.isCurrent(row))
        .map((row) => ({ row, files: [...new Set(row.files).difference(new Set(row.told[id]))] }))
        .filter(({ files }) => files.length > 0)
        .slice(0, PARTIES_NAMED);
      if (news.length === 0) return null;
      const lines: string[] = [];
      for (const { row, files } of news) {
        await this.store({ ...row, told: { ...row.told, [id]: [...(row.told[id] ?? []), ...files] } });
        const other = row.a === id ? row.b : row.a;
        lines.push(`- with ${nameOnHub(other) ?? this.titleOf(other, id)}: ${someOf(files, FILES_NAMED, 200)}`);
      }
      const advice = [
        news.some(({ row }) => row.b !== BASE) && "Agree with the other agent through `announce` who changes what.",
        news.some(({ row }) => row.b === BASE) && "Rebase on your base branch, or merge it, before you finish.",
      ];
      return [
        "[shepherd] A trial merge shows that your changes, uncommitted ones included, will conflict:",
        fenceUntrusted("Shepherd conflicts", lines.join("\n")),
        advice.filter(Boolean).join(" "),
      ].join("\n");
    });
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.herd.serial.run("conflicts", work);
  }

  private isCurrent({ a, b }: Standing): boolean {
    return [a, b].every((id) => id === BASE || this.herd.live.get(id)?.record.archivedAt === null);
  }

  private nameOf(id: string): string {
    const record = this.herd.live.get(id)?.record;
    return record ? designation(record) : BASE;
  }

  private titleOf(other: string, id: string): string {
    return other === BASE ? `the base branch ${this.herd.live.get(id)?.record.baseBranch}` : this.nameOf(other);
  }

  private async chronicle(a: string, b: string, files: string[]): Promise<void> {
    const line = (id: string, other: string): string =>
      `Will conflict with ${this.titleOf(other, id)} in ${someOf(files, FILES_NAMED)}.`;
    await this.herd.tell(a, "conflict", line(a, b));
    if (b !== BASE) await this.herd.tell(b, "conflict", line(b, a));
  }

  private async store(row: Standing): Promise<void> {
    const { a, b, ...facts } = row;
    const values = { a, b, facts: JSON.stringify(facts) };
    await this.herd.context.db.replaceInto("conflicts").values(values).execute();
    this.standing.set(keyOf(row), row);
  }

  private async remove(row: Standing): Promise<void> {
    await this.herd.context.db.deleteFrom("conflicts").where("a", "=", row.a).where("b", "=", row.b).execute();
    this.standing.delete(keyOf(row));
  }
}

// Writes history straight into a server's database, as weeks of use would have left it.
import { Database } from "bun:sqlite";
import { join } from "node:path";

export function seed(stateDir: string, table: string, rows: Record<string, string | number | null>[]) {
  using db = new Database(join(stateDir, "shepherd.db"));
  db.run("PRAGMA busy_timeout = 5000");
  const columns = Object.keys(rows[0]);
  using insert = db.prepare(`REPLACE INTO ${table} (${columns}) VALUES (${columns.map(() => "?")})`);
  db.transaction(() => rows.forEach((row) => insert.run(...columns.map((name) => row[name]))))();
}

export function signals(repoPath: string, kind: string, count: number, sessions: number) {
  return Array.from({ length: count }, (_, n) => ({
    id: `${kind}-${n}`,
    repoPath,
    sessionId: `session-${n % sessions}`,
    kind,
    payload: "You forgot the changelog.",
    ts: Date.now(),
  }));
}

/** Task n merged n * `stepMs` ago after 1 to 5 hours. Every fourth needed rework. */
export function deliveries(repos: string[], count: number, stepMs: number) {
  return Array.from({ length: count }, (_, n) => {
    const mergedAt = Date.now() - n * stepMs;
    const createdAt = mergedAt - (1 + (n % 5)) * 3600_000;
    const reworkCycles = Number(n % 4 === 0);
    return {
      sessionId: `task-${n}`,
      repoPath: repos[n % repos.length],
      desig: `TASK-${count - n}`,
      title: `feat: sample change ${count - n}`,
      createdAt,
      mergedAt,
      firstReviewAt: createdAt + 1800_000,
      reviewRounds: 1 + reworkCycles,
      reworkCycles,
      criticErrors: 0,
      planRounds: 0,
      planReworks: 0,
      firstPushGreen: Number(n % 10 !== 0),
      reviewedAt: 0,
      plannedAt: 0,
    };
  });
}

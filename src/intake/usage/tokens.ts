// The tokens that sessions and role runs use, by day. These rows outlive the sessions and the runs.
import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { Tokens } from "../../agents/provider";
import type { Db, Migration } from "../../base/database";
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import type { JobFacts } from "../../delivery/jobs/role";
import type { Herd } from "../../herd/herd";
import type { Session } from "../../herd/wire";
import { localDay } from "../schedules/slots";
import type { TokenReport } from "./wire";

interface Spender {
  /** Of the session or the role run. */
  id: string;
  role: string;
  repoPath: string;
  sessionId: string | null;
}

declare module "../../base/database" {
  interface Tables {
    usage_tokens: Spender & Tokens & { day: string };
    usage_sessions: Pick<Session, "id" | "desig" | "name">;
  }
}

export const tokenTables: Migration = {
  name: "usage-tokens-1",
  async up(db) {
    await sql`CREATE TABLE usage_tokens (day TEXT NOT NULL, id TEXT NOT NULL, role TEXT NOT NULL,
      repoPath TEXT NOT NULL, sessionId TEXT, input INTEGER NOT NULL, output INTEGER NOT NULL,
      cacheRead INTEGER NOT NULL, cacheWrite INTEGER NOT NULL, PRIMARY KEY (day, id)) WITHOUT ROWID`.execute(db);
    await sql`CREATE INDEX usage_tokens_id ON usage_tokens (id)`.execute(db);
    await sql`CREATE TABLE usage_sessions (id TEXT PRIMARY KEY, desig TEXT NOT NULL, name TEXT NOT NULL)`.execute(db);
  },
};

const KINDS = ["input", "output", "cacheRead", "cacheWrite"] as const;
const GROUPS = ["repoPath", "role", "sessionId"] as const;
const SUMS = sql.raw(KINDS.map((kind) => `total(${kind}) AS ${kind}`).join(", "));
const NOTHING = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, total: 0 };
const LISTED_SESSIONS = 50;

/** Books on the day of `at` what `total` has gained over all that is booked for the spender. A repeat adds nothing. */
export async function bookTokens(db: Db, spender: Spender, total: Tokens, at: number): Promise<void> {
  const [booked = NOTHING] = (await sql<Tokens>`SELECT ${SUMS} FROM usage_tokens WHERE id = ${spender.id}`.execute(db))
    .rows;
  const gain = { ...total };
  for (const kind of KINDS) gain[kind] = Math.max(0, total[kind] - booked[kind]);
  if (!KINDS.some((kind) => gain[kind])) return;
  const added = Object.fromEntries(KINDS.map((kind) => [kind, sql.raw(`${kind} + excluded.${kind}`)]));
  const insert = db.insertInto("usage_tokens").values({ ...spender, ...gain, day: localDay(at).toString() });
  await insert.onConflict((conflict) => conflict.columns(["day", "id"]).doUpdateSet(added)).execute();
}

export function followTokens(herd: Herd, jobs: () => JobFacts[]): Stop {
  const { db, events } = herd.context;
  const serial = new Serial();
  const inTurn = (work: () => Promise<void>): void => inBackground("Counting tokens", serial.run("", work));
  const countSession = (id: string): void => {
    const { tokens, desig, name, repoPath } = herd.live.get(id)?.view?.session ?? {};
    if (!tokens || !desig || !name || !repoPath) return;
    inTurn(async () => {
      await db.replaceInto("usage_sessions").values({ id, desig, name }).execute();
      await bookTokens(db, { id, role: "task", repoPath, sessionId: id }, tokens, herd.now());
    });
  };
  const countJob = ({ id, role, repoPath, sessionId, tokens, endedAt }: JobFacts): void => {
    if (tokens) inTurn(() => bookTokens(db, { id, role, repoPath, sessionId }, tokens, endedAt ?? herd.now()));
  };
  herd.live.keys().forEach(countSession);
  // Only the newest runs can have been missed by a server that died.
  jobs().slice(-100).forEach(countJob);
  const releases = [
    events.on("session:changed", ({ id, changes }) => (changes.tokens || changes.name) && countSession(id)),
    events.on("job:changed", ({ jobId }) =>
      jobs()
        .filter(({ id }) => id === jobId)
        .forEach(countJob),
    ),
  ];
  return () => {
    for (const release of releases) release();
    return serial.idle();
  };
}

type Spent = TokenReport["total"];

function addTo(sum: Spent, { input, output, cacheRead, cacheWrite }: Tokens): void {
  sum.input += input;
  sum.output += output;
  sum.cacheRead += cacheRead;
  sum.cacheWrite += cacheWrite;
  sum.total += input + output + cacheRead + cacheWrite;
}

const largestFirst = (sums: Map<string, Spent>): [string, Spent][] =>
  [...sums].sort(([, a], [, b]) => b.total - a.total);

/** Over the last `dayCount` local days, today included. It reads a day at a time, so that keystrokes never wait for it. */
export async function tokenReport(db: Db, now: number, dayCount: number): Promise<TokenReport> {
  const today = localDay(now);
  const total = { ...NOTHING };
  const days: TokenReport["days"] = [];
  const by = {
    repoPath: new Map<string, Spent>(),
    role: new Map<string, Spent>(),
    sessionId: new Map<string, Spent>(),
  };
  for (let back = dayCount - 1; back >= 0; back--) {
    const ofDay = { day: today.subtract({ days: back }).toString(), ...NOTHING };
    const rows = db.selectFrom("usage_tokens").select([...GROUPS, ...KINDS]);
    for (const row of await rows.where("day", "=", ofDay.day).execute()) {
      addTo(ofDay, row);
      for (const group of GROUPS) {
        const key = row[group];
        if (key !== null)
          addTo(
            by[group].getOrInsertComputed(key, () => ({ ...NOTHING })),
            row,
          );
      }
    }
    addTo(total, ofDay);
    days.push(ofDay);
    await setImmediate();
  }
  const top = largestFirst(by.sessionId).slice(0, LISTED_SESSIONS);
  const named = await db
    .selectFrom("usage_sessions")
    .selectAll()
    .where(
      "id",
      "in",
      top.map(([id]) => id),
    )
    .execute();
  return {
    total,
    days,
    repos: largestFirst(by.repoPath).map(([repoPath, spent]) => ({ repoPath, ...spent })),
    roles: largestFirst(by.role).map(([role, spent]) => ({ role, ...spent })),
    sessions: top.map(([sessionId, spent]) => {
      const { desig = sessionId, name = "" } = named.find(({ id }) => id === sessionId) ?? {};
      return { sessionId, desig, name, ...spent };
    }),
  };
}

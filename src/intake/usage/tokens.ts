// The tokens that sessions and role runs use, by day. These rows outlive the sessions and the runs.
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
const SUMS = sql.raw(`${KINDS.map((kind) => `total(${kind}) AS ${kind}`)}, total(${KINDS.join(" + ")}) AS total`);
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

/** Over the last `dayCount` local days, today included. */
export async function tokenReport(db: Db, now: number, dayCount: number): Promise<TokenReport> {
  const today = localDay(now);
  const dates = Array.from({ length: dayCount }, (_, index) => today.add({ days: index + 1 - dayCount }).toString());
  const inRange = sql`FROM usage_tokens WHERE day >= ${dates[0]}`;
  const by = async <Row>(column: string): Promise<Row[]> => {
    const query = sql<Row>`SELECT ${sql.ref(column)}, ${SUMS} ${inRange} GROUP BY 1 ORDER BY total DESC`;
    return (await query.execute(db)).rows;
  };
  const sessions = sql<TokenReport["sessions"][number]>`
    SELECT spent.*, coalesce(desig, '') AS desig, coalesce(name, '') AS name
    FROM (SELECT sessionId, ${SUMS} ${inRange} AND sessionId IS NOT NULL
      GROUP BY 1 ORDER BY total DESC LIMIT ${LISTED_SESSIONS}) AS spent
    LEFT JOIN usage_sessions ON id = sessionId ORDER BY total DESC`;
  const days = await by<TokenReport["days"][number]>("day");
  const total = { ...NOTHING };
  for (const day of days) for (const kind of [...KINDS, "total"] as const) total[kind] += day[kind];
  return {
    total,
    days: dates.map((day) => days.find((row) => row.day === day) ?? { day, ...NOTHING }),
    repos: await by("repoPath"),
    roles: await by("role"),
    sessions: (await sessions.execute(db)).rows,
  };
}

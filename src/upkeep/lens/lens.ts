// The Delivery lens: figures over the tasks that were merged in a range.
import { sql } from "kysely";
import type { Db } from "../../base/database";
import { DAY_MS } from "../parts";
import type { Incident, Lens, Range, Sample, Signal, Stats } from "../wire";
import type { Delivery } from "./tables";

const RANGE_DAYS = { "24h": 1, "7d": 7, "30d": 30 };
const LISTED_TASKS = 50;
const LISTED_SIGNALS = 200;

const MEASURED = [
  "repoPath",
  "createdAt",
  "mergedAt",
  "firstReviewAt",
  "reviewRounds",
  "reworkCycles",
  "criticErrors",
  "planRounds",
  "planReworks",
  "planDrift",
  "firstPushGreen",
] as const;
type Task = Pick<Delivery, (typeof MEASURED)[number]>;
type Measure = (task: Task) => number | null;

const sinceStart = (task: Task, at: number | null): number | null =>
  at === null || at < task.createdAt ? null : at - task.createdAt;
const leadTime: Measure = (task) => sinceStart(task, task.mergedAt);
const firstPass: Measure = (task) =>
  task.reviewRounds ? Number(task.reviewRounds === 1 && task.reworkCycles === 0) : null;
const rework: Measure = (task) => (task.reviewRounds ? task.reworkCycles : null);

function mean(tasks: Task[], measure: Measure): Sample {
  const values = tasks.map(measure).filter((value) => value !== null);
  const n = values.length;
  return { value: n ? values.reduce((sum, value) => sum + value) / n : null, n };
}

function median(tasks: Task[], measure: Measure): Sample {
  const values = new Float64Array(tasks.map(measure).filter((value) => value !== null)).sort();
  const n = values.length;
  return { value: n ? ((values[(n - 1) >> 1] ?? 0) + (values[n >> 1] ?? 0)) / 2 : null, n };
}

function statsOf(tasks: Task[]): Stats {
  return {
    mergedTasks: tasks.length,
    unreviewed: tasks.filter((task) => task.reviewRounds === 0).length,
    criticErrors: tasks.reduce((sum, task) => sum + task.criticErrors, 0),
    firstPassRate: mean(tasks, firstPass),
    reworkCyclesMedian: median(tasks, rework),
    reworkCyclesMean: mean(tasks, rework),
    planRoundsMedian: median(tasks, (task) => task.planRounds || null),
    planReworkRate: mean(tasks, (task) => (task.planRounds ? Number(task.planReworks > 0) : null)),
    planDriftRate: mean(tasks, (task) => task.planDrift),
    timeToFirstReviewMs: median(tasks, (task) => sinceStart(task, task.firstReviewAt)),
    leadTimeMs: median(tasks, leadTime),
    firstPushGreenRate: mean(tasks, (task) => task.firstPushGreen),
  };
}

/** Every UTC day from the first merge on, so that a quiet one shows as quiet. */
function trendOf(tasks: Task[], now: number): Lens["trend"] {
  const days = Map.groupBy(tasks, (task) => Math.floor((task.mergedAt ?? 0) / DAY_MS));
  const trend: Lens["trend"] = [];
  for (let day = Math.min(...days.keys()); day <= now / DAY_MS; day++) {
    const merged = days.get(day) ?? [];
    trend.push({
      day: new Date(day * DAY_MS).toISOString().slice(0, 10),
      mergedTasks: merged.length,
      firstPassRate: mean(merged, firstPass),
      leadTimeMs: median(merged, leadTime),
    });
  }
  return trend;
}

/** Newest first. */
export function readSignals(db: Db, repoPath: string): Promise<Signal[]> {
  const own = db.selectFrom("signals").selectAll().where("repoPath", "=", repoPath);
  return own.orderBy("ts", "desc").limit(LISTED_SIGNALS).execute();
}

export function readIncidents(db: Db, since: number): Promise<Incident[]> {
  return db
    .selectFrom("signals")
    .select(["kind", sql<number>`count(*)`.as("occurrences"), sql<number>`count(DISTINCT sessionId)`.as("sessions")])
    .where("ts", ">=", since)
    .groupBy("kind")
    .orderBy("occurrences", "desc")
    .execute();
}

export async function readLens(db: Db, range: Range, now: number): Promise<Lens> {
  const since = range === "all" ? null : now - RANGE_DAYS[range] * DAY_MS;
  const merged = db.selectFrom("deliveries").where("mergedAt", ">=", since ?? 0);
  const tasks = await merged.select(MEASURED).execute();
  const newest = await merged.selectAll().orderBy("mergedAt", "desc").limit(LISTED_TASKS).execute();
  const first = db.selectFrom("deliveries").select(sql<number | null>`min(createdAt)`.as("at"));
  return {
    range,
    generatedAt: now,
    since,
    measuringSince: (await first.executeTakeFirstOrThrow()).at,
    totals: statsOf(tasks),
    repos: [...Map.groupBy(tasks, (task) => task.repoPath)]
      .map(([repoPath, own]) => ({ repoPath, ...statsOf(own) }))
      .sort((a, b) => b.mergedTasks - a.mergedTasks),
    incidents: await readIncidents(db, since ?? 0),
    trend: trendOf(tasks, now),
    tasks: newest.map((task) => {
      const { sessionId, desig, title, repoPath, reviewRounds, reworkCycles } = task;
      const times = { mergedAt: task.mergedAt ?? 0, leadTimeMs: leadTime(task) };
      return { sessionId, desig, title, repoPath, reviewRounds, reworkCycles, ...times };
    }),
  };
}

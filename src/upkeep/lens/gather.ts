// Turns events into signals and delivery facts. Seeing an event twice changes nothing.
import type { Stop } from "../../base/feature";
import { inBackground } from "../../base/log";
import { Serial } from "../../base/serial";
import { truncate } from "../../base/text";
import { type Critique, critic } from "../../delivery/critic/role";
import { subjectOf } from "../../delivery/critic/routes";
import type { GitState, Verdict } from "../../delivery/pulls/wire";
import { designation } from "../../herd/sessions/record";
import { DAY_MS, type Parts } from "../parts";
import type { Signal } from "../wire";
import type { Delivery } from "./tables";

const KEEP_MS = 60 * DAY_MS;
const MAX_PAYLOAD_CHARACTERS = 2000;

const UNMEASURED = {
  mergedAt: null,
  firstReviewAt: null,
  reviewRounds: 0,
  reworkCycles: 0,
  criticErrors: 0,
  planRounds: 0,
  planReworks: 0,
  planDrift: null,
  firstHead: null,
  firstPushGreen: null,
  reviewedAt: 0,
  plannedAt: 0,
};

function afterGit(task: Delivery, git: GitState, now: number): Partial<Delivery> {
  const firstHead = task.firstHead ?? git.headSha;
  const hasEnded = git.headSha === firstHead && (git.checks === "success" || git.checks === "failure");
  return {
    title: git.title,
    firstHead,
    firstPushGreen: task.firstPushGreen ?? (hasEnded ? Number(git.checks === "success") : null),
    mergedAt: task.mergedAt ?? (git.state === "merged" ? now : null),
  };
}

function afterReview(task: Delivery, { decision, updatedAt, dismissed }: Verdict): Partial<Delivery> {
  if (updatedAt <= task.reviewedAt || dismissed) return {};
  if (decision === "error") return { reviewedAt: updatedAt, criticErrors: task.criticErrors + 1 };
  return {
    reviewedAt: updatedAt,
    firstReviewAt: task.firstReviewAt ?? updatedAt,
    reviewRounds: task.reviewRounds + 1,
    reworkCycles: task.reworkCycles + Number(decision === "changes_requested"),
  };
}

export async function pruneSignals({ herd }: Parts): Promise<void> {
  for (const table of ["signals", "review_outcomes"] as const) {
    await herd.context.db
      .deleteFrom(table)
      .where("ts", "<", herd.now() - KEEP_MS)
      .execute();
  }
}

export function gather({ herd, jobs }: Parts, isDocCommit: (commit: string) => boolean): Stop {
  const { db, events } = herd.context;
  const serial = new Serial();
  const write = (work: () => Promise<unknown>): void => inBackground("Recording a signal", serial.run("", work));

  function store(row: Omit<Signal, "ts">): void {
    const values = { ...row, payload: truncate(row.payload, MAX_PAYLOAD_CHARACTERS), ts: herd.now() };
    write(() => db.insertInto("signals").orIgnore().values(values).execute());
  }

  /** `key` tells this occurrence from the session's others of the kind. */
  function signal(sessionId: string, kind: Signal["kind"], key: unknown, payload: string): void {
    const repoPath = herd.live.get(sessionId)?.record.repoPath;
    const id = Bun.hash(`${kind} ${sessionId} ${key}`).toString(36);
    if (repoPath) store({ id, repoPath, sessionId, kind, payload });
  }

  function measure(sessionId: string, change: (task: Delivery) => Partial<Delivery>): void {
    const record = herd.live.get(sessionId)?.record;
    if (!record) return;
    const { repoPath, name: title, createdAt } = record;
    write(async () => {
      const known = await db.selectFrom("deliveries").selectAll().where("sessionId", "=", sessionId).executeTakeFirst();
      const task = known ?? { ...UNMEASURED, sessionId, repoPath, title, createdAt, desig: designation(record) };
      const next = { ...task, ...change(task) };
      if (Bun.deepEquals(next, task)) return;
      await db.replaceInto("deliveries").values(next).execute();
      if (next.mergedAt !== task.mergedAt) events.publish("delivery:update", { repoPath });
    });
  }

  function reviewed(id: string, review: Verdict): void {
    // The doc agent's commit has the critic look again, which is no second round of the task's.
    const isRepeat = review.decision === "commented" && isDocCommit(review.headSha);
    measure(id, (task) => (isRepeat && task.reviewRounds > 0 ? {} : afterReview(task, review)));
    if (review.dismissed || review.decision !== "changes_requested") return;
    signal(id, "critic", review.updatedAt, review.findings.join("\n"));
  }

  /** From the job and not the verdict, since a pull request may have no session. */
  function criticRan(jobId: string): void {
    const job = jobs.runner.all().find(({ id }) => id === jobId);
    if (!job?.endedAt || (job.state === "failed" && job.failure.code === "refused")) return;
    const outcome = { id: job.id, ts: job.endedAt, errored: Number(job.state === "failed") };
    write(() => db.insertInto("review_outcomes").orIgnore().values(outcome).execute());
    const drift = job.state === "done" ? (job.result as Critique).planDrift : undefined;
    const sessionId = subjectOf(job.key);
    if (drift !== undefined) measure(sessionId, (task) => (task.planRounds ? { planDrift: Number(drift) } : {}));
  }

  const release = events.subscribe(({ event, data }) => {
    if (event === "session:steer") {
      const steer = herd.live.get(data.id)?.pending.find(({ id }) => id === data.steerId);
      if (steer?.source === "operator") signal(data.id, "reply", steer.id, steer.text);
    } else if (event === "session:block" && data.block) {
      const { id, shape, title } = data.block;
      signal(data.id, shape === "stall" ? "stall" : "block", id, title);
    } else if (event === "session:egress-drop") {
      signal(data.id, "egress_drop", data.host, data.host);
    } else if (event === "session:injection-detected") {
      signal(data.id, "injection_detected", data.labels, data.labels.join(", "));
    } else if (event === "repo:untrusted-author") {
      const { repoPath, issue } = data;
      const id = Bun.hash(`${repoPath}#${issue}`).toString(36);
      store({ id, repoPath, sessionId: null, kind: "untrusted_author", payload: `#${issue}` });
    } else if (event === "backup:stale") {
      store({ id: crypto.randomUUID(), repoPath: "", sessionId: null, kind: "backup_stale", payload: "" });
    } else if (event === "session:review" && data.review) {
      reviewed(data.id, data.review);
    } else if (event === "job:changed" && data.role === critic.name) {
      criticRan(data.jobId);
    } else if (event === "session:git" && data.git) {
      const [git, now] = [data.git, herd.now()];
      measure(data.id, (task) => afterGit(task, git, now));
    } else if (event === "session:plangate" && data.gate && data.gate.decision !== "error" && !data.gate.dismissed) {
      const { updatedAt: plannedAt, decision } = data.gate;
      measure(data.id, ({ planRounds, planReworks, plannedAt: counted }) =>
        plannedAt <= counted
          ? {}
          : { plannedAt, planRounds: planRounds + 1, planReworks: planReworks + Number(decision !== "approved") },
      );
    }
  });
  return () => {
    release();
    return serial.idle();
  };
}

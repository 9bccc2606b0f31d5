import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import { Ok } from "../../herd/wire";
import type { RoleJobs } from "../jobs/role";
import type { Services } from "../pulls/feature";
import { connect } from "../pulls/observe";
import { Verdict } from "../pulls/wire";
import type { CriticInput, Critique } from "./role";

const Inflight = z.object({
  id: z.string().describe("The session, or `<repository>#<number>` for a pull request that has none"),
  provider: z.string(),
  model: z.string().nullable(),
  effort: z.string().nullable(),
});

export function criticRoutes({ herd, driver, showing }: Services, jobs: RoleJobs<CriticInput, Critique>) {
  return {
    "GET /api/reviews": route({
      summary: "By session id, the critic's latest verdict",
      scope: "full",
      response: z.record(z.string(), Verdict),
      handle: () => showing.all("verdict"),
    }),
    "GET /api/reviews/inflight": route({
      summary: "The critic's reviews that are under way",
      scope: "read",
      response: z.array(Inflight),
      handle: () =>
        jobs.inflight().map(({ key, provider, model, effort }) => ({ id: subjectOf(key), provider, model, effort })),
    }),
    "POST /api/sessions/:id/review-pr": route({
      summary: "Have the critic review the session's pull request now, with fresh budgets",
      scope: "full",
      status: 202,
      response: Ok.extend({
        status: z.enum(["started", "running", "skipped", "error"]),
        reason: z.string().optional(),
      }),
      async handle({ params }) {
        const { id } = herd.task(params.id);
        const status = await driver.exclusive<"started" | "running" | "skipped">(id, async (entry) => {
          await entry.reread(await connect(entry));
          if (entry.pr?.state !== "OPEN") return "skipped";
          if (entry.record.review && jobs.find(entry.record.review.key)?.state !== "failed") return "running";
          await entry.apply({
            record: { review: null, reviewWanted: true, streak: [], addressRound: 0, errorRound: 0 },
          });
          return "started";
        });
        if (status === "skipped") return { ok: true as const, status, reason: "The session has no open pull request." };
        const reason = status === "started" ? driver.entries.get(id)?.trouble?.reason : undefined;
        return { ok: true as const, status: reason ? ("error" as const) : status, reason };
      },
    }),
    "POST /api/sessions/:id/review-pr/dismiss": route({
      summary: "Overrule the critic's findings on the head that they were made on",
      scope: "full",
      body: z.object({ headSha: z.string().optional().describe("The head whose findings you read") }),
      response: Ok,
      async handle({ params, body }) {
        await driver.change(herd.task(params.id).id, ({ record: { verdict } }) => {
          if (!verdict || verdict.decision === "error")
            throw new Fault(409, "no_verdict", "The critic has given no verdict.");
          if (verdict.headSha !== (body.headSha ?? verdict.headSha)) {
            throw new Fault(409, "verdict_changed", "The critic has judged a newer head. Read that verdict first.");
          }
          return { record: { verdict: { ...verdict, dismissed: true }, streak: [], addressRound: 0 } };
        });
        return { ok: true as const };
      },
    }),
  };
}

/** A job's key is its subject's id, a colon and a count. */
export function subjectOf(key: string): string {
  return key.slice(0, key.lastIndexOf(":"));
}

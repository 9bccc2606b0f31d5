import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import type { MergeOutcome } from "../../forge/types";
import { repoAt } from "../../herd/sessions/create";
import { Ok, Session } from "../../herd/wire";
import { requestedWork } from "./decide";
import { autopilotRefusal } from "./extension";
import type { Services } from "./feature";
import { allowsAutopilot } from "./herd-ports";
import { mergeByNumber, requireOpen } from "./merge";
import { connect } from "./observe";
import { gitState } from "./view";
import { GitState, MergeOptions, OpenOptions, PrDetail } from "./wire";

function requireMerged(outcome: MergeOutcome): void {
  if (outcome.state === "merged") return;
  throw new Fault(
    502,
    "merge_enqueued",
    "The forge has queued the merge. Nothing is cleaned up until it has happened.",
  );
}

export function pullRoutes({ herd, driver, forges, showing }: Services) {
  const taskId = async (reference: string): Promise<string> => {
    const { id, record } = herd.task(reference);
    await driver.add(id, record.repoPath);
    return id;
  };
  const shownPr = (id: string): GitState => {
    const pr = showing.sessions.get(id)?.pr;
    if (!pr) throw new Fault(409, "pr_not_found", "The session has no pull request. `shepherd pr` opens one.");
    return pr;
  };
  return {
    "GET /api/git": route({
      summary: "By session id, its pull request as last read",
      scope: "read",
      agents: "any",
      response: z.record(z.string(), GitState),
      handle: () => showing.all("pr"),
    }),
    "GET /api/sessions/:id/git": route({
      summary: "A session's pull request with its checks, threads and verdict",
      scope: "full",
      response: PrDetail,
      async handle({ params }) {
        const id = await taskId(params.id);
        if (!showing.sessions.has(id)) showing.update(id);
        return PrDetail.parse(showing.sessions.get(id));
      },
    }),
    "POST /api/sessions/:id/git/pr": route({
      summary: "Push the session's commits, and open its pull request unless it has one",
      scope: "full",
      body: OpenOptions,
      response: GitState,
      async handle({ params, body }) {
        const id = await taskId(params.id);
        forges.expire(herd.task(id).record.repoPath);
        await driver.open(id, body);
        return shownPr(id);
      },
    }),
    "POST /api/sessions/:id/git/refresh": route({
      summary: "Read the session's pull request now",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        await driver.refresh(await taskId(params.id));
        return { ok: true as const };
      },
    }),
    "POST /api/sessions/:id/git/undraft": route({
      summary: "Mark the session's draft ready for review",
      scope: "full",
      response: GitState,
      async handle({ params }) {
        const id = await taskId(params.id);
        shownPr(id);
        await driver.exclusive(id, async (entry) => {
          const forge = await connect(entry);
          const pr = await forge.readHeader(shownPr(id).number);
          requireOpen(pr);
          await forge.setDraft(pr, false);
          await entry.reread(forge);
        });
        return shownPr(id);
      },
    }),
    "POST /api/sessions/:id/git/merge": route({
      summary: "Merge the head that was last read, then archive the session",
      scope: "full",
      body: MergeOptions,
      response: GitState,
      async handle({ params, body }) {
        const record = await herd.record(params.id);
        if (record.archiveReason === "merged")
          throw new Fault(409, "pr_already_merged", "Its pull request is already merged.");
        const id = await taskId(params.id);
        const entry = driver.entries.get(id);
        requireMerged(await driver.merge(id, { ...body, by: "operator" }));
        const merged = entry && gitState(entry.facts(), null);
        return { ...(merged ?? shownPr(id)), state: "merged" as const, stage: "merged" as const };
      },
    }),
    "POST /api/prs/merge": route({
      summary: "Merge a repository's pull request by number, with or without a session",
      scope: "full",
      body: MergeOptions.extend({ repo: z.string().min(1), number: z.int().positive() }),
      response: Ok,
      async handle({ body: { repo, number, ...options } }) {
        requireMerged(await mergeByNumber(driver, await repoAt(herd, repo), number, { ...options, by: "operator" }));
        return { ok: true as const };
      },
    }),
    "POST /api/sessions/:id/git/address": route({
      summary: "Send the agent, once, what auto-address would: findings, failing checks, a conflict or review comments",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        await driver.change(await taskId(params.id), (facts) => {
          const step = requestedWork(facts, herd.now());
          if (step.act === "note") return step;
          throw new Fault(409, "nothing_to_send", step.reason);
        });
        return { ok: true as const };
      },
    }),
    "POST /api/sessions/:id/git/feedback": route({
      summary: "Let withheld remarks reach the agent, or dismiss them",
      scope: "full",
      body: z.object({ digests: z.array(z.string().max(64)).min(1).max(500), forward: z.boolean() }),
      response: Ok,
      async handle({ params, body: { digests, forward } }) {
        const marks = digests.map((digest) => [digest, forward ? "forwarded" : "dismissed"] as const);
        await driver.change(await taskId(params.id), ({ record }) => ({
          record: { feedback: { ...record.feedback, ...Object.fromEntries(marks) } },
        }));
        return { ok: true as const };
      },
    }),
    "POST /api/sessions/:id/ready": route({
      summary: "Flag the session as ready to merge, or take that back",
      scope: "full",
      body: z.object({ ready: z.boolean() }),
      response: Ok,
      async handle({ params, body }) {
        await driver.change(await taskId(params.id), () => ({ session: { readyToMerge: body.ready } }));
        return { ok: true as const };
      },
    }),
    "POST /api/sessions/:id/ack-manual-steps": route({
      summary: "Say that the steps that the pull request asks for before its merge are done",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        await driver.change(await taskId(params.id), () => ({ session: { manualStepsAckedAt: herd.now() } }));
        return { ok: true as const };
      },
    }),
    "PUT /api/sessions/:id/autopilot": route({
      summary: "Turn autopilot on or off for a session; null follows the repository. It also ends a hand-back",
      scope: "full",
      body: z.object({ enabled: z.boolean().nullable() }),
      response: Session,
      async handle({ params, body: { enabled } }) {
        const id = await taskId(params.id);
        if (enabled && !allowsAutopilot(herd.context.settings, herd.task(id).record)) throw autopilotRefusal();
        await driver.change(id, () => ({ session: { autopilotEnabled: enabled }, record: { stopHandled: null } }));
        await driver.answered(id);
        return herd.show(id);
      },
    }),
  };
}

import { z } from "zod";
import { errorMessage } from "../../base/errors";
import { type Caller, Reply, route } from "../../base/routes";
import type { Herd } from "../herd";
import { checkWorktrees } from "../housekeeping";
import { AgentChoice, Block, Dispatch, Held, Hold, NewSession, NewTask, Ok, Question, Session, Started } from "../wire";
import { archive, restore } from "./archive";
import { chooseAgent } from "./choice";
import { type Origin, repoAt } from "./create";
import { cancelDispatch, dispatchOnce, showDispatch } from "./dispatches";
import { projectArchived, type View } from "./projection";
import { rename } from "./rename";
import { relaunch, resume, reviveStranded } from "./resume";
import { startSession } from "./start";

const DONE_VIEW_MS = 48 * 3600_000;
const MAX_VARIANTS = 8;
const ok = { ok: true } as const;

export const originOf = (caller: Caller): Pick<Origin, "parentId" | "mayLoosen"> => ({
  parentId: caller.kind === "session" ? caller.sessionId : null,
  mayLoosen: caller.kind === "operator" && caller.scope === "full",
});

export function sessionRoutes(herd: Herd) {
  const bySession = <Part extends "block" | "hold" | "question">(part: Part) =>
    Object.fromEntries(
      herd.views().flatMap((view) => (view[part] ? [[view.session.id, view[part] as NonNullable<View[Part]>]] : [])),
    );
  return {
    "GET /api/sessions": route({
      summary: "The active sessions, oldest first",
      scope: "read",
      agents: "any",
      response: z.array(Session),
      handle: () => herd.views().map((view) => view.session),
    }),
    "GET /api/sessions/archived": route({
      summary: "All archived sessions, newest first",
      scope: "full",
      agents: "any",
      response: z.array(Session),
      handle: async () => (await herd.records.archived()).map(projectArchived),
    }),
    "GET /api/sessions/done": route({
      summary: "The sessions archived in the last 48 hours, newest first",
      scope: "full",
      response: z.array(Session),
      handle: async () => (await herd.records.archived(herd.now() - DONE_VIEW_MS)).map(projectArchived),
    }),
    "GET /api/sessions/:id": route({
      summary: "One session by id or designation, archived ones too",
      scope: "full",
      agents: "any",
      response: Session,
      handle({ params }) {
        checkWorktrees(
          herd,
          [herd.findLive(params.id)].filter((session) => session !== null),
        );
        return herd.show(params.id);
      },
    }),
    "GET /api/holds": route({
      summary: "Why each session that needs someone does, by session id",
      scope: "read",
      agents: "any",
      response: z.record(z.string(), Hold),
      handle: () => bySession("hold"),
    }),
    "GET /api/blocks": route({
      summary: "The prompts on screen, by session id",
      scope: "full",
      agents: "any",
      response: z.record(z.string(), Block),
      handle: () => bySession("block"),
    }),
    "GET /api/questions": route({
      summary: "The questions that agents wait on, by session id",
      scope: "full",
      agents: "any",
      response: z.record(z.string(), Question),
      handle: () => bySession("question"),
    }),
    "POST /api/sessions": route({
      summary:
        "Start a task or a shell; a task that is held answers 200. An Idempotency-Key header makes a retry give the first outcome",
      scope: "submit",
      agents: "any",
      body: NewSession,
      response: Started,
      status: 201,
      async handle({ body, caller, request }) {
        const started = await dispatchOnce(herd, request.headers.get("idempotency-key"), body, (id) =>
          startSession(herd, body, { id, ...originOf(caller) }),
        );
        return "held" in started ? new Reply(started, { status: 200 }) : started;
      },
    }),
    "POST /api/sessions/variants": route({
      summary: "Start one prompt on several agents, as sessions that share a variantGroup",
      scope: "submit",
      agents: "any",
      body: NewTask.omit({ branch: true, pr: true }).extend({
        variants: z.array(AgentChoice).min(2).max(MAX_VARIANTS),
      }),
      response: z.object({
        sessions: z.array(Session),
        held: z.array(Held),
        errors: z.array(z.object({ variant: z.number(), error: z.string() })),
      }),
      status: 201,
      async handle({ body: { variants, ...task }, caller, request }) {
        const key = request.headers.get("idempotency-key");
        const tasks = variants.map((variant) => ({ ...task, ...variant }));
        const repoPath = await repoAt(herd, task.repoPath);
        for (const choice of tasks) await chooseAgent(herd, repoPath, choice);
        const started: Started[] = [];
        const errors: { variant: number; error: string }[] = [];
        for (const [variant, body] of tasks.entries()) {
          const [first] = started;
          const start = (id: string) =>
            startSession(herd, body, { id, ...originOf(caller), variantGroup: first?.id ?? id });
          try {
            started.push(await dispatchOnce(herd, key && `${key}:${variant}`, body, start));
          } catch (error) {
            if (!first) throw error;
            errors.push({ variant, error: errorMessage(error) });
          }
        }
        const sessions = started.filter((it): it is Session => !("held" in it));
        return { sessions, held: started.filter((it) => "held" in it), errors };
      },
    }),
    "GET /api/dispatches/:id": route({
      summary: "What became of the request with this Idempotency-Key",
      scope: "submit",
      response: Dispatch,
      handle: ({ params }) => showDispatch(herd, params.id),
    }),
    "DELETE /api/dispatches/:id": route({
      summary: "Block an Idempotency-Key whose request has not arrived",
      scope: "submit",
      response: Ok,
      handle: ({ params }) => cancelDispatch(herd, params.id).then(() => ok),
    }),
    "DELETE /api/sessions/:id": route({
      summary: "Archive: end the session's processes, save its work, remove its worktree",
      scope: "full",
      agents: "parent",
      response: Ok,
      handle: ({ params }) => archive(herd, params.id, "operator").then(() => ok),
    }),
    "POST /api/sessions/:id/restore": route({
      summary: "Bring back an archived session's worktree and conversation",
      scope: "full",
      response: Session,
      handle: ({ params }) => restore(herd, params.id),
    }),
    "POST /api/sessions/:id/resume": route({
      summary: "Start the agent again in its conversation; with force, in place of one that runs",
      scope: "full",
      agents: "parent",
      body: z.strictObject({ force: z.boolean().optional() }).default({}),
      response: Session,
      handle: ({ params, body }) => resume(herd, herd.active(params.id), body).then(() => herd.show(params.id)),
    }),
    "POST /api/sessions/:id/relaunch": route({
      summary: "Carry on in the same worktree with another agent, model or effort",
      scope: "full",
      body: AgentChoice.extend({
        fresh: z.boolean().optional().describe("Start a new conversation with the same agent"),
      }),
      response: Session,
      handle: ({ params, body }) => relaunch(herd, herd.task(params.id), body).then(() => herd.show(params.id)),
    }),
    "POST /api/sessions/:id/rename": route({
      summary: "Rename a session, and its branch with it",
      scope: "full",
      agents: "family",
      body: z.strictObject({ name: z.string().max(200) }),
      response: Session,
      handle: ({ params, body }) => rename(herd, herd.active(params.id), body.name).then(() => herd.show(params.id)),
    }),
    "POST /api/revive": route({
      summary: "Resume every stranded session",
      scope: "full",
      response: z.object({ revived: z.number(), failed: z.array(z.object({ id: z.string(), error: z.string() })) }),
      handle: () => reviveStranded(herd),
    }),
  };
}

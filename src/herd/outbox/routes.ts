import { z } from "zod";
import { type Caller, route } from "../../base/routes";
import type { Herd } from "../herd";
import { designation } from "../sessions/record";
import { AgentText, Ok, Steer, Uploads } from "../wire";
import { answer, cancelSteer, haltAll, interrupt, retry, steer } from "./actions";
import { findSteer, listSteers, steerView } from "./steers";

const RETRY_TEXT = "You were stopped before you finished. Check where the work stands, then carry on with the task.";
const ok = { ok: true } as const;

export function outboxRoutes(herd: Herd) {
  /** Only the operator's own word runs a command, or counts as a plan's go-ahead. */
  function sourceOf(caller: Caller): string {
    if (caller.kind === "session") return designation(herd.active(caller.sessionId).record);
    return caller.kind === "operator" && caller.via === "assistant" ? "assistant" : "operator";
  }
  return {
    "POST /api/sessions/:id/reply": route({
      summary: "Queue a steer. It is stored before this answers; an Idempotency-Key header makes a retry safe",
      scope: "full",
      agents: "parent",
      body: z.strictObject({
        text: AgentText,
        command: z
          .boolean()
          .optional()
          .describe("Whether it is a / or ! command. By default, only a known / command is"),
        images: Uploads.optional(),
      }),
      response: Ok.extend({ steer: Steer }),
      async handle({ params, body, caller, request }) {
        const session = herd.task(params.id);
        const source = sourceOf(caller);
        const row = await steer(herd, session, { ...body, source, dedupeKey: request.headers.get("idempotency-key") });
        return { ...ok, steer: steerView(row, session) };
      },
    }),
    "GET /api/sessions/:id/steers": route({
      summary: "The session's newest steers with the state of each, oldest first",
      scope: "full",
      agents: "family",
      response: z.array(Steer),
      handle: async ({ params }) => listSteers(herd, (await herd.record(params.id)).id),
    }),
    "GET /api/sessions/:id/steers/:steerId": route({
      summary: "One steer",
      scope: "full",
      agents: "family",
      response: Steer,
      async handle({ params }) {
        const { id } = await herd.record(params.id);
        return steerView(await findSteer(herd, id, params.steerId ?? ""), herd.findLive(id));
      },
    }),
    "DELETE /api/sessions/:id/steers/:steerId": route({
      summary: "Cancel a steer that has not been typed, or dismiss one that failed",
      scope: "full",
      response: Ok,
      handle: ({ params }) => cancelSteer(herd, herd.task(params.id), params.steerId ?? "").then(() => ok),
    }),
    "POST /api/sessions/:id/answer": route({
      summary: "Answer the menu on screen, or the question that ended the turn",
      scope: "full",
      body: z.strictObject({
        answer: AgentText.describe("An option's label, its number from 1, or free text"),
        block: z.string().optional().describe("The id of the block that is being answered"),
      }),
      response: Ok,
      handle: ({ params, body, caller }) =>
        answer(herd, herd.task(params.id), body.answer, body.block, sourceOf(caller)).then(() => ok),
    }),
    "POST /api/sessions/:id/interrupt": route({
      summary: "End the agent's turn",
      scope: "full",
      agents: "parent",
      response: Ok,
      handle: ({ params }) => interrupt(herd, herd.task(params.id)).then(() => ok),
    }),
    "POST /api/halt": route({
      summary: "Interrupt every working agent",
      scope: "full",
      response: z.object({ halted: z.number() }),
      handle: async () => ({ halted: await haltAll(herd) }),
    }),
    "POST /api/retry": route({
      summary: "Resume halted sessions and steer each to continue",
      scope: "full",
      body: z.strictObject({ ids: z.array(z.string()).max(1000), text: AgentText.default(RETRY_TEXT) }),
      response: z.object({ resumed: z.number(), steered: z.number(), total: z.number() }),
      async handle({ body, caller }) {
        const sessions = [...new Set(body.ids.map((id) => herd.task(id)))];
        return { ...(await retry(herd, sessions, body.text, sourceOf(caller))), total: sessions.length };
      },
    }),
  };
}

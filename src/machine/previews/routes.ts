import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { Ok } from "../../herd/wire";
import { Preview } from "../wire";
import type { Previews } from "./previews";
import { isStarting, logTail, startDevServer } from "./start";

export function previewRoutes(herd: Herd, previews: Previews) {
  return {
    "GET /api/preview": route({
      summary: "The live previews, by session id",
      scope: "read",
      response: z.record(z.string(), Preview),
      handle: () => previews.list(),
    }),
    "GET /api/sessions/:id/preview": route({
      summary: "A session's preview, and how the command that was to start it fares",
      scope: "full",
      agents: "self",
      response: z.object({
        preview: Preview.nullable(),
        commandRuns: z.boolean(),
        log: z.string().describe("The end of the command's output"),
        trouble: z.string().nullable().describe("What keeps dev servers from being previewed"),
      }),
      async handle({ params }) {
        const session = herd.active(params.id);
        const [preview = null, log] = [previews.list()[session.id], await logTail(herd, session.id)];
        return { preview, commandRuns: isStarting(session), log, trouble: previews.trouble };
      },
    }),
    "POST /api/sessions/:id/preview/start": route({
      summary: "Adopt a dev server that runs; else run the repository's command; else ask the agent to start one",
      scope: "full",
      response: z.object({ by: z.enum(["adopted", "command", "agent"]), preview: Preview.nullable() }),
      async handle({ params }) {
        const session = herd.task(params.id);
        await previews.sweep(true);
        const preview = previews.list()[session.id] ?? null;
        return { by: preview ? ("adopted" as const) : await startDevServer(herd, session), preview };
      },
    }),
    "POST /api/sessions/:id/preview/stop": route({
      summary: "End the session's dev server",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        await previews.stop(herd.active(params.id));
        return { ok: true as const };
      },
    }),
  };
}

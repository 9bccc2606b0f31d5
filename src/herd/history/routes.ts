import { existsSync } from "node:fs";
import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../herd";
import { SAVED_TRANSCRIPT } from "../sessions/archive";
import { measureWorktree } from "../sessions/turns";
import { Checkpoint, Ok, queryFlag, SearchHit, TimelineEntry } from "../wire";
import { Diff } from "../worktree/wire";
import { checkpointDiff, listCheckpoints, rewind } from "./checkpoints";
import { searchMessages } from "./search";

const TIMELINE_LINES = 500;

export function historyRoutes(herd: Herd) {
  const timeline = () => herd.context.db.selectFrom("timeline").selectAll().orderBy("id", "desc").limit(TIMELINE_LINES);
  return {
    "GET /api/sessions/:id/messages": route({
      summary: "The conversation's last messages, oldest first, and the question that it waits on",
      scope: "full",
      agents: "any",
      query: z.object({ limit: z.coerce.number().int().min(0).max(100).default(5), includeUser: queryFlag(false) }),
      response: z.object({
        messages: z.array(z.object({ role: z.enum(["user", "assistant"]), text: z.string(), ts: z.number() })),
        awaitingInput: z.boolean(),
        pendingQuestion: z.string().nullable(),
        unavailable: z.enum(["no-transcript", "file-missing"]).nullable(),
      }),
      async handle({ params, query }) {
        const { id, conversation, agentProvider, terminal } = await herd.record(params.id);
        const session = herd.findLive(id);
        const transcripts = terminal ? null : (session?.provider ?? herd.provider(agentProvider)).transcripts;
        const saved = herd.path(id, SAVED_TRANSCRIPT);
        const path = !session && existsSync(saved) ? saved : conversation?.transcriptPath;
        const messages = path && transcripts ? await transcripts.messages(path, query) : null;
        const question = session?.view?.question ?? null;
        return {
          messages: messages ?? [],
          awaitingInput: question !== null,
          pendingQuestion: question?.text ?? null,
          unavailable: messages ? null : path && transcripts ? ("file-missing" as const) : ("no-transcript" as const),
        };
      },
    }),
    "GET /api/search": route({
      summary: "Search the conversations of all sessions, archived ones too, as of their last finished turn",
      scope: "full",
      query: z.object({ q: z.string().trim().min(1).max(200) }),
      response: z.array(SearchHit),
      handle: ({ query }) => searchMessages(herd, query.q),
    }),
    "GET /api/timeline": route({
      summary: "What happened in all sessions since a time, oldest first; the newest 500 lines",
      scope: "full",
      query: z.object({ since: z.coerce.number().default(0) }),
      response: z.array(TimelineEntry),
      handle: async ({ query }) => (await timeline().where("at", ">=", query.since).execute()).reverse(),
    }),
    "GET /api/sessions/:id/timeline": route({
      summary: "What Shepherd did in a session and why, oldest first; the newest 500 lines",
      scope: "full",
      agents: "any",
      response: z.array(TimelineEntry),
      async handle({ params }) {
        const { id } = await herd.record(params.id);
        return (await timeline().where("sessionId", "=", id).execute()).reverse();
      },
    }),
    "GET /api/sessions/:id/checkpoints": route({
      summary: "The session's checkpoints, oldest first",
      scope: "full",
      agents: "any",
      response: z.array(Checkpoint),
      handle: async ({ params }) => listCheckpoints(herd, (await herd.record(params.id)).id),
    }),
    "GET /api/sessions/:id/checkpoints/:n/diff": route({
      summary: "What changed between a checkpoint and the one before it",
      scope: "full",
      agents: "any",
      query: z.object({
        path: z.string().optional(),
        patches: queryFlag(true),
        long: queryFlag(false).describe("Also the patches of files with over 2,000 changed lines"),
      }),
      response: Diff,
      handle({ params, query: { path, ...filter } }) {
        const options = { ...filter, paths: path ? [path] : undefined };
        return checkpointDiff(herd, herd.task(params.id).record, params.n ?? "", options);
      },
    }),
    "POST /api/sessions/:id/checkpoints/:n/rewind": route({
      summary: "Put the worktree's files back as they were at a checkpoint",
      scope: "full",
      response: Ok.extend({ undo: z.number().describe("The checkpoint that undoes this") }),
      async handle({ params }) {
        const session = herd.task(params.id);
        const undo = await rewind(herd, session, params.n ?? "");
        await measureWorktree(herd, session);
        return { ok: true as const, undo };
      },
    }),
  };
}

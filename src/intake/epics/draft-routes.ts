import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import type { Extension } from "../../herd/extension";
import type { Herd } from "../../herd/herd";
import { sessionTool } from "../../herd/ingress/tool";
import type { Drafts } from "./drafts";
import { DraftContent, EpicDraft } from "./wire";

const INSTRUCTIONS = [
  "Your deliverable is the draft of an epic, not code: change no file, open no pull request and file no issue.",
  "Read the repository, then split the work into children that one agent can each finish in one pull request, knowing only that child's text.",
  "Hand the draft in with the epic_draft tool of the shepherd MCP server, and again after each change. The operator approves it.",
].join(" ");

export function draftExtension(drafts: Drafts): Extension {
  const tool = (id: string) =>
    sessionTool({
      name: "epic_draft",
      description: "Hand in the whole draft of the epic. It replaces the one before.",
      input: DraftContent,
      run: (content) => drafts.write(id, content).then(() => "Saved. End your turn: the operator reads it."),
    });
  return {
    prepare(start) {
      if (!start.automation.epicAuthoring) return start;
      const unattended = { research: true, planGateEnabled: false, planPhase: null, autopilotEnabled: false };
      return { ...start, automation: { ...start.automation, ...unattended } };
    },
    instructions: ({ record }) => (record.epicAuthoring ? INSTRUCTIONS : null),
    tools: ({ id, record }) => (record.epicAuthoring ? [tool(id)] : []),
  };
}

export function draftRoutes(herd: Herd, drafts: Drafts) {
  return {
    "GET /api/sessions/:id/epic-draft": route({
      summary: "The epic that the session has drafted, or null",
      scope: "full",
      agents: "self",
      response: EpicDraft.nullable(),
      handle: async ({ params }) => drafts.find((await herd.record(params.id)).id),
    }),
    "PUT /api/sessions/:id/epic-draft": route({
      summary: "Replace the session's draft of an epic",
      scope: "full",
      agents: "self",
      body: DraftContent,
      response: EpicDraft,
      handle({ params, body }) {
        const { id, record } = herd.task(params.id);
        if (!record.epicAuthoring)
          throw new Fault(409, "not_authoring", "The session was not started to draft an epic.");
        return drafts.write(id, body);
      },
    }),
    "POST /api/sessions/:id/epic-draft/approve": route({
      summary: "File the draft's issues on the forge. After a failure, call it again",
      scope: "full",
      query: z.object({ revision: z.coerce.number().optional() }),
      response: EpicDraft,
      async handle({ params, query }) {
        const { id, repoPath } = await herd.record(params.id);
        return drafts.approve(id, repoPath, query.revision);
      },
    }),
  };
}

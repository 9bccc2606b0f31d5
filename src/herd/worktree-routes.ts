import { basename } from "node:path";
import { z } from "zod";
import { Fault } from "../base/errors";
import { route } from "../base/routes";
import type { Herd } from "./herd";
import { checkWorktrees } from "./housekeeping";
import { designation } from "./sessions/record";
import { queryFlag } from "./wire";
import { worktreeDiff } from "./worktree/diff";
import { listFiles, streamFile } from "./worktree/files";
import { worktreeStatus } from "./worktree/status";
import { Diff, FileEntry, WorktreeStatus } from "./worktree/wire";
import type { Workspace } from "./worktree/workspace";

export function worktreeRoutes(herd: Herd) {
  function workspaceOf(reference: string): Workspace {
    const session = herd.task(reference);
    checkWorktrees(herd, [session]);
    if (!session.worktreeMissing) return herd.workspace(session.record);
    const message = `The worktree of ${designation(session.record)} is gone. Resume it to make it again from its branch, or archive it.`;
    throw new Fault(409, "worktree_missing", message);
  }
  return {
    "GET /api/sessions/:id/worktree/status": route({
      summary: "The worktree against its freshly fetched base",
      scope: "full",
      agents: "any",
      response: WorktreeStatus,
      handle: ({ params }) => worktreeStatus(workspaceOf(params.id)),
    }),
    "GET /api/sessions/:id/diff": route({
      summary: "The change since the fork point",
      scope: "full",
      agents: "any",
      query: z.object({
        worktree: queryFlag(false).describe("Include uncommitted edits"),
        untracked: queryFlag(false).describe("Include those and untracked files"),
        fetch: queryFlag(true).describe("Fetch the base first"),
        patches: queryFlag(true),
        long: queryFlag(false).describe("Also the patches of files with over 2,000 changed lines"),
        path: z.string().optional().describe("Only this file or folder"),
      }),
      response: Diff,
      handle({ params, query: { path, ...options } }) {
        const worktree = options.worktree || options.untracked;
        return worktreeDiff(workspaceOf(params.id), { ...options, worktree, paths: path ? [path] : undefined });
      },
    }),
    "GET /api/sessions/:id/worktree/files": route({
      summary: "One folder of the worktree",
      scope: "full",
      query: z.object({ path: z.string().default("") }),
      response: z.array(FileEntry),
      handle: ({ params, query }) => listFiles(workspaceOf(params.id), query.path),
    }),
    "GET /api/sessions/:id/worktree/download": route({
      summary: "The bytes of one file of the worktree",
      scope: "full",
      agents: "family",
      query: z.object({ path: z.string().min(1) }),
      async handle({ params, query }) {
        const bytes = await streamFile(workspaceOf(params.id), query.path);
        // An agent wrote it, so a browser must never run it on this origin.
        const headers = {
          "content-type": "application/octet-stream",
          "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent(basename(query.path)).replaceAll("'", "%27")}`,
          "x-content-type-options": "nosniff",
        };
        return new Response(bytes, { headers });
      },
    }),
  };
}

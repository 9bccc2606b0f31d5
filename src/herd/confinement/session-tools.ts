// What a confined agent is told, and the tools that stand in for the credentials it lacks.
import { z } from "zod";
import type { Extension } from "../extension";
import type { Herd } from "../herd";
import { sessionTool } from "../ingress/tool";
import { fetchForWorkspace, pushWorkspace } from "../worktree/remote";
import { type Confined, isConfined } from "../worktree/workspace";
import { blockedHosts } from "./blocked";
import { confinedChildBase } from "./profile";

export function confinementExtension(herd: Herd): Extension {
  return {
    // Ahead of the other features, which fetch, move branches and call the forge as they prepare.
    prepare(start) {
      const parent = start.origin.parentId ? herd.active(start.origin.parentId).record : null;
      if (parent && parent.sandboxProfile !== "trusted") confinedChildBase(herd, parent, start.request);
      return start;
    },
    facts(id, isSelf) {
      const record = isSelf ? herd.live.get(id)?.record : undefined;
      if (!record) return {};
      const { sandboxProfile } = record;
      return { sandboxProfile, ...(sandboxProfile === "autonomous" && { blockedHosts: blockedHosts(herd, record) }) };
    },
    instructions({ record }) {
      if (record.sandboxProfile === "trusted") return null;
      const network =
        " Only allowed hosts can be reached, through HTTPS_PROXY. self_status lists the blocked ones. If you need one, name it to the operator, who can allow it.";
      return `You run in a sandbox. Commit on your own branch, and do not rename it: no other branch leaves the sandbox. You have no forge credentials, so use the git_fetch and git_push tools of the shepherd MCP server in place of \`git fetch\` and \`git push\`.${record.sandboxProfile === "autonomous" ? network : ""}`;
    },
    tools(session) {
      if (session.record.sandboxProfile === "trusted") return [];
      // Neither may overlap a rename.
      const onWorktree = <T>(work: (workspace: Confined) => Promise<T>): Promise<T | null> =>
        herd.serial.run(`worktree ${session.id}`, () => {
          const workspace = herd.workspace(session.record);
          return isConfined(workspace) ? work(workspace) : null;
        });
      return [
        sessionTool({
          name: "git_fetch",
          description:
            "Fetch your base branch, and your own branch, from the remote. Then merge or rebase onto baseRef.",
          input: z.object({}),
          run: () => onWorktree(fetchForWorkspace),
        }),
        sessionTool({
          name: "git_push",
          description: "Push the commits of your own branch to the remote.",
          input: z.object({ force: z.boolean().default(false).describe("After a rebase: --force-with-lease") }),
          run: ({ force }) => onWorktree((workspace) => pushWorkspace(workspace, force)),
        }),
      ];
    },
  };
}

// A snapshot that leaves the session's store, and its sandbox, as plain data.
import { join } from "node:path";
import { z } from "zod";
import { statOf } from "./disk";
import { inside } from "./inside";
import { storeAccess, storeEnv } from "./snapshot-store";
import { takeSnapshot } from "./snapshot-take";
import { isConfined, requireGitDir, type Workspace, workspaceBytes } from "./workspace";

const ObjectId = z.string().regex(/^[0-9a-f]{40,64}$/);

/** `pack` is in base64. */
const Exported = z.object({ commit: ObjectId, head: ObjectId, pack: z.string() }).nullable();

/** With one of these under way, the files may hold conflict markers or half of the branch. */
const UNDER_WAY = ["MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"];

/** The worktree as it stands, with all its objects that the commit `known` lacks. Null during a merge or a rebase. */
export function exportSnapshot(workspace: Workspace, known: string): Promise<z.infer<typeof Exported>> {
  return storeAccess.run(workspace.storeDir, async () => {
    if (isConfined(workspace)) return inside(workspace, { operation: "exportSnapshot", args: [known] }, Exported);
    const gitDir = requireGitDir(workspace);
    if (UNDER_WAY.some((name) => statOf(join(gitDir, name)))) return null;
    const { commit, head } = await takeSnapshot(workspace, { kept: false });
    const args = ["pack-objects", "-q", "--revs", "--stdout", "--window=0", "--missing=allow-promisor"];
    const pack = await workspaceBytes(workspace, args, { env: storeEnv(workspace), stdin: `${commit}\n^${known}\n` });
    return { commit, head, pack: pack.toBase64() };
  });
}

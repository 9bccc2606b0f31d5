// Runs one of this folder's operations on a confined worktree, in its sandbox. What comes back is only data.
import { dirname } from "node:path";
import { z } from "zod";
import { programBundle } from "../../base/bundles";
import { Fault } from "../../base/errors";
import { bunCommand } from "../../base/programs";
import { run } from "../../base/subprocess";
import { CHECKOUT_TIMEOUT_MS } from "./checkout";
import { innerStoreDir } from "./enclosure";
import type { Operations, Request } from "./inside-main";
import { readRefs } from "./refs";
import type { Confined, Workspace } from "./workspace";

/** Several times the largest diff. */
const MAX_ANSWER_BYTES = 128 << 20;

const Answer = z.object({
  result: z.unknown().optional(),
  fault: z
    .object({
      status: z.int().min(400).max(599),
      code: z.string(),
      message: z.string(),
      details: z.record(z.string(), z.unknown()),
    })
    .optional(),
});

type ArgsOf<Name extends keyof Operations> = Operations[Name] extends (_: Workspace, ...args: infer Args) => unknown
  ? Args
  : never;

/** With `refs`, those are first set in the private git directory. */
export async function inside<Name extends keyof Operations, Result>(
  workspace: Confined,
  call: { operation: Name; args: ArgsOf<Name>; refs?: Request["refs"] },
  schema: z.ZodType<Result>,
): Promise<Result> {
  const bundle = await programBundle("src/herd/worktree/inside-main.ts");
  const storeDir = innerStoreDir(workspace);
  const mounts = [{ path: storeDir, writable: true }, { path: dirname(bundle) }, { path: process.execPath }];
  const { argv, env } = workspace.confined(workspace, mounts);
  const request: Request = { refs: [], ...call, workspace: { ...workspace, storeDir, confined: undefined } };
  const { code, stdout, stderr, timedOut } = await run([...argv, ...bunCommand(bundle)], {
    cwd: "/",
    env,
    stdin: JSON.stringify(request),
    timeoutMs: CHECKOUT_TIMEOUT_MS,
    maxBytes: MAX_ANSWER_BYTES,
  });
  if (code !== 0) {
    const reason = timedOut ? "it took too long" : stderr.trim().slice(-500) || `exit ${code}`;
    throw new Fault(502, "sandbox_failed", `Git could not run in the session's sandbox: ${reason}`);
  }
  const { result, fault } = Answer.parse(JSON.parse(stdout));
  if (fault) throw new Fault(fault.status, fault.code, fault.message, { details: fault.details });
  return schema.parse(result);
}

/** Where the repository has the base, and where its remotes have the base and the branch. */
export async function sharedRefs({ repoPath, baseBranch, branch }: Workspace): Promise<Request["refs"]> {
  const local = baseBranch === branch ? [] : [`refs/heads/${baseBranch}`];
  const refs = await readRefs(repoPath, [...local, `refs/remotes/*/${baseBranch}`, `refs/remotes/*/${branch}`]);
  return [...refs].map(([name, { commit }]) => [name, commit]);
}

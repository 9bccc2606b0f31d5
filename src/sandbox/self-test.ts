// Whether sandboxes work on this machine, found out by running them. Each test throws a Fault that names the cure.
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Fault } from "../base/errors";
import { run } from "../base/subprocess";
import type { Mount } from "./bwrap";
import { inSandbox, type Program } from "./sandbox";

/** For a machine that is swapping; a test takes a fraction of a second. */
const TIMEOUT_MS = 60_000;

const NAMESPACE_CURE =
  "Allow user namespaces: `sysctl kernel.unprivileged_userns_clone=1` on Debian, an AppArmor profile for bwrap on Ubuntu, or a container that permits them.";
const MOUNT_CURE = "If it needs a folder that the sandbox lacks, add that to SHEPHERD_SANDBOX_READ_ONLY.";

/** Why `program` fails in a sandbox without any network; null when it does not. */
async function failureOf(program: Program, mounts: Mount[]): Promise<string | null> {
  const socketDir = await mkdtemp(join(tmpdir(), "shepherd-self-test-"));
  try {
    const sandbox = { cwd: "/tmp", mounts, hidden: [], egress: { socketDir, hosts: [], services: [] } };
    const { argv, env } = await inSandbox(sandbox, { ...program, env: { ...program.env, HOME: "/var/tmp" } });
    const { code, stderr, timedOut } = await run(argv, { env, cwd: "/", timeoutMs: TIMEOUT_MS });
    if (code === 0) return null;
    return timedOut ? "it hangs" : stderr.trim().slice(-500) || `exit ${code}`;
  } finally {
    await rm(socketDir, { recursive: true, force: true });
  }
}

/** Runs Bun and git through the real sandbox. `tools` is the result of `userTools`. */
export async function testSandbox(tools: { env: Record<string, string>; mounts: Mount[] }): Promise<void> {
  const failure = await failureOf({ argv: ["git", "--version"], env: tools.env }, tools.mounts);
  if (failure === null) return;
  const cure = failure.startsWith("bwrap:") ? NAMESPACE_CURE : MOUNT_CURE;
  const message = `The sandbox does not work on this machine (${failure}). ${cure} Or use the trusted profile.`;
  throw new Fault(403, "sandbox_unavailable", message);
}

/** Starts an agent's program, as a launcher can die in a sandbox that otherwise works. */
export async function testProgram(program: Program, mounts: Mount[]): Promise<void> {
  const failure = await failureOf(program, mounts);
  if (failure === null) return;
  const message = `${program.argv[0]} does not start in the sandbox (${failure}). ${MOUNT_CURE} If it is a version manager's shim, put the real program first on the server's PATH.`;
  throw new Fault(403, "agent_unconfinable", message);
}

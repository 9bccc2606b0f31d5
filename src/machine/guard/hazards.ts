// The two things that the guard refuses, and the notices that stand in for it.
import { operands, unwrap } from "./shell";

const STASH =
  "All worktrees of a repository share one stash stack, so `git stash` and `git stash pop` can hand your changes to another agent, or theirs to you. Set work aside with a temporary commit, or with `git stash create` and later `git stash apply <hash>`.";
const TMPFS =
  "Do not add a git worktree or install dependencies on a tmpfs, as /tmp often is: that uses up the memory and inodes that every agent needs. Do it inside your own worktree.";

export const HAZARD_NOTICES = `${STASH}\n${TMPFS}`;

const GIT_VALUED = ["-C", "-c", "--git-dir", "--work-tree", "-b", "-B", "-m", "--message", "--reason"];
const FOLDER_FLAGS = ["-C", "--prefix", "--cwd", "--dir"];
const INSTALLERS = new Set(["npm", "pnpm", "yarn", "bun"]);

export interface Place {
  /** Null once a `cd` went somewhere that only the shell can know. */
  cwd: string | null;
  worktree: string;
  env: Record<string, string | undefined>;
}

export function resolvePath(path: string, { cwd, env }: Place): string | null {
  const known = path
    .replace(/^(\$\(mktemp( -d)?\)|`mktemp( -d)?`)/, env.TMPDIR ?? "/tmp")
    .replace(/^~(?=\/|$)/, "$HOME")
    .replace(/^\$\{?(HOME|TMPDIR)\b\}?/, (whole, name: string) => env[name] ?? whole);
  if (/^[$`-]/.test(known) || (cwd === null && !known.startsWith("/"))) return null;
  const parts: string[] = [];
  for (const part of (known.startsWith("/") ? known : `${cwd}/${known}`).split("/")) {
    if (part === "..") parts.pop();
    else if (part && part !== ".") parts.push(part);
  }
  return `/${parts.join("/")}`;
}

/** A worktree that the user keeps on a tmpfs is their choice. */
async function isOnTmpfs(path: string | null, { worktree }: Place): Promise<boolean> {
  if (path === null || `${path}/`.startsWith(`${worktree}/`)) return false;
  // Not statfs: loading node:fs would cost a third of the guard's time. Only Linux has this file, and a tmpfs.
  const table = await Bun.file("/proc/self/mounts")
    .text()
    .catch(() => "");
  const mounts = table.split("\n").map((row) => row.split(" "));
  const above = mounts.filter(([, point = ""]) =>
    `${path}/`.startsWith(`${point.replaceAll("\\040", " ")}/`.replace("//", "/")),
  );
  return above.sort(([, a = ""], [, b = ""]) => a.length - b.length).at(-1)?.[2] === "tmpfs";
}

function folderOf(args: string[], place: Place): string | null {
  const flat = args.flatMap((arg) => (arg.startsWith("--") ? arg.split("=") : arg));
  return resolvePath(flat.find((_, index) => FOLDER_FLAGS.includes(flat[index - 1] ?? "")) ?? ".", place);
}

/** Why the command is refused, or null. */
export async function hazardOf(argv: string[], place: Place): Promise<string | null> {
  const [program = "", ...args] = unwrap(argv);
  if (args.some((arg) => ["--help", "-h", "--version", "-v"].includes(arg))) return null;
  if (program === "git") {
    const [verb, action = "", target = ""] = operands(args, GIT_VALUED);
    const byHash = action === "apply" && /^([\da-f]{7,}$|\$)/.test(target);
    if (verb === "stash") return byHash || ["list", "show", "create"].includes(action) ? null : STASH;
    if (verb !== "worktree" || action !== "add") return null;
    return (await isOnTmpfs(resolvePath(target, { ...place, cwd: folderOf(args, place) }), place)) ? TMPFS : null;
  }
  if (!INSTALLERS.has(program) || args.includes("-g") || args.includes("--global")) return null;
  const [verb = program === "yarn" ? "install" : ""] = operands(args, FOLDER_FLAGS);
  return /^(i|install|ci|add)$/.test(verb) && (await isOnTmpfs(folderOf(args, place), place)) ? TMPFS : null;
}

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Not the system's temp folder, where codex declines to create its helper programs. */
const SCRATCH_ROOT = "/var/tmp";

/** One bundle cache for all test processes, which would otherwise each build their own. */
const SHARED_CACHE = join(SCRATCH_ROOT, `shepherd-test-cache-${process.getuid?.()}`);

/** A new folder, removed by `using` or by calling `remove`. */
export function scratch() {
  const dir = realpathSync(mkdtempSync(join(SCRATCH_ROOT, "shp-")));
  const remove = () => rmSync(dir, { recursive: true, force: true, maxRetries: 5 });
  return { dir, remove, [Symbol.dispose]: remove };
}

/** An environment built from nothing, so that no test sees the settings or credentials of whoever runs it. */
export function cleanEnv(home: string): Record<string, string> {
  return {
    HOME: home,
    PATH: `${dirname(Bun.which("node") ?? "/usr/bin/node")}:/usr/local/bin:/usr/bin:/bin`,
    LANG: "C.UTF-8",
    XDG_CACHE_HOME: SHARED_CACHE,
  };
}

export function writeFiles(dir: string, files: Record<string, string | Uint8Array>) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
}

/** Runs git with a fixed identity and none of the user's configuration. */
export function gitSync(cwd: string, ...args: string[]) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "protocol.file.allow=always"];
  const result = Bun.spawnSync(["git", ...identity, ...args], { cwd, env: cleanEnv("/nonexistent") });
  if (!result.success) throw new Error(`git ${args.join(" ")}: ${result.stderr}`);
  return result.stdout.toString().trimEnd();
}

/** Commits `files` in `repo` and returns the commit. */
export function commitFiles(repo: string, files: Record<string, string | Uint8Array>, message = "Change files") {
  writeFiles(repo, files);
  gitSync(repo, "add", "-A");
  gitSync(repo, "commit", "-q", "--allow-empty", "-m", message);
  return gitSync(repo, "rev-parse", "HEAD");
}

/** A repository at `path` with one commit. */
export function makeRepo(path: string, files: Record<string, string> = { "README.md": "# Sample\n" }, branch = "main") {
  mkdirSync(path, { recursive: true });
  gitSync(path, "init", "-q", "-b", branch);
  commitFiles(path, files, "Start");
  return path;
}

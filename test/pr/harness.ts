// A checkout, a home and a stand-in GitHub, for running the real `pr-shepherd`.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { type Options, startGitHub } from "../support/github/server";
import { cleanEnv, gitSync, scratch, writeFiles } from "../support/scratch";

export const PR_SHEPHERD = join(packageRoot, "bin/pr-shepherd");
export const BOT = { login: "coderabbitai", type: "Bot" };
export const GREEN = [{ name: "test" }];

export const thread = (id: string, more = {}, comment = {}) => ({
  id,
  comments: [{ id: `${id}_first`, ...comment }],
  ...more,
});

export async function runCli(args: string[], options: { cwd: string; env: Record<string, string>; stdin?: string }) {
  const stdin = options.stdin === undefined ? "ignore" : Buffer.from(options.stdin);
  const child = Bun.spawn([PR_SHEPHERD, ...args], { ...options, stdin, stdout: "pipe", stderr: "pipe" });
  const [out, err, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return {
    out,
    err,
    code,
    get json() {
      if (!out) throw new Error(`pr-shepherd ${args.join(" ")} exited ${code}: ${err}`);
      return JSON.parse(out);
    },
  };
}

export function workspace(options: Options = {}) {
  const folder = scratch();
  const github = startGitHub(options);
  const cwd = join(folder.dir, "checkout");
  mkdirSync(cwd);
  gitSync(cwd, "init", "-q", "-b", "feature");
  gitSync(cwd, "remote", "add", "origin", "https://github.com/owner/repo.git");
  const env = { ...cleanEnv(folder.dir), ...github.env, PR_SHEPHERD_STATE_DIR: join(folder.dir, "state") };
  const run = (...args: string[]) => runCli(args, { cwd, env });
  return {
    github,
    home: folder.dir,
    cwd,
    env,
    run,
    /** One tick of #42, as JSON. */
    tick: (...args: string[]) => run("iterate", "42", "--format=json", ...args),
    /** JSON is YAML. */
    configure: (config: object) => writeFiles(cwd, { ".pr-shepherdrc.yml": JSON.stringify(config) }),
    [Symbol.dispose]() {
      github.stop();
      folder.remove();
    },
  };
}

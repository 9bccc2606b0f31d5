import { expect, test } from "bun:test";
import { join } from "node:path";
import { startGitea } from "../support/gitea";
import { findProgram } from "../support/programs";
import { cleanEnv, commitFiles, gitSync, scratch } from "../support/scratch";
import { until } from "../support/until";
import { runCli } from "./harness";

const program = findProgram("gitea");

test.skipIf(!program)("on Gitea, a draft with a failure and a thread gets to a merge", async () => {
  const gitea = await startGitea(program);
  await using _ = { [Symbol.asyncDispose]: gitea.stop };
  using home = scratch();
  const { owner } = gitea;
  const [reviewer, { path, pushUrl }] = await Promise.all([gitea.addUser("reviewer"), gitea.addRepo("app")]);
  const cwd = join(home.dir, "app");
  gitSync(home.dir, "clone", "-q", pushUrl, cwd);
  gitSync(cwd, "switch", "-qc", "feature");
  const head = commitFiles(cwd, { "a.txt": "old\n" });
  gitSync(cwd, "push", "-q", "origin", "feature");
  await owner.api("POST", `${path}/pulls`, { title: "WIP: Add a", head: "feature", base: "main" });
  const status = (state) =>
    owner.api("POST", `${path}/statuses/${head}`, { state, context: "ci", target_url: "https://ci.example/1" });
  await status("failure");
  const comments = [{ path: "a.txt", new_position: 1, body: "Why old?" }];
  await reviewer.api("POST", `${path}/pulls/1/reviews`, { event: "COMMENT", comments });

  const env = { ...cleanEnv(home.dir), ...gitea.forgesEnv(home.dir), PR_SHEPHERD_STATE_DIR: join(home.dir, "state") };
  const run = (...args) => runCli([...args, "--format=json"], { cwd, env });
  const { fix, unsupported } = (await run("iterate")).json;
  expect(fix).toMatchObject({ threads: [{ body: "Why old?" }], checks: [{ name: "ci" }] });
  expect(unsupported).toEqual(["resolve threads", "rerun checks"]);
  expect((await run(...fix.resolveCommand.argv.slice(1, -1), "It is old.")).json.repliedThreads).toHaveLength(1);
  expect((await run("apply", "journal", "- Kept it.")).json.mutated).toBe(true);
  expect((await run("apply", "files", "a.txt")).code).toBe(69);

  await status("success");
  const poll = () =>
    run("1", "--merge", "--ready-delay", "0", "--interval", "0.2s", "--timeout", "60s", "--debounce", "0");
  const { merge } = (await poll()).json;
  expect((await run("apply", "merge", "1", "--require-sha", "f".repeat(40))).code).toBe(69);
  // Gitea may still be checking mergeability, and refuses until it is done.
  await until("Gitea merges", async () => (await run(...merge.command.argv.slice(1))).code === 0);
  expect((await poll()).json).toMatchObject({ action: "cancel", reason: "merged" });
});

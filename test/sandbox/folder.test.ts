// What higher features use to run a check or a reviewer in a throw-away checkout.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { systemClock } from "../../src/base/clock";
import { migrate, openSqlite } from "../../src/base/database";
import { EventBus } from "../../src/base/events";
import { Settings, settingsMigrations } from "../../src/base/settings";
import { run } from "../../src/base/subprocess";
import { folderCell } from "../../src/herd/confinement/cells";
import { confineProgram } from "../../src/herd/confinement/confine";
import { confinementSettings } from "../../src/herd/confinement/feature";
import { createHerd } from "../../src/herd/feature";
import { agentEnvironment } from "../../src/herd/sessions/environment";
import { herdSettings } from "../../src/herd/settings";
import { findProgram } from "../support/programs";
import { cleanEnv, gitSync, writeFiles } from "../support/scratch";
import { sample } from "../support/worktrees";

test.skipIf(!findProgram("bwrap")).each([
  ["worktree", false],
  ["worktree", true],
  ["clone", true],
])("a command in a %s (writable: %p) reads its history and no secret", async (kind, writable) => {
  using repo = sample();
  repo.setEnv("XDG_CACHE_HOME", cleanEnv(repo.dir).XDG_CACHE_HOME);
  writeFiles(repo.dir, { "notes/plan": "the plan", "toolchain/tool": "a tool", secret: "" });
  const env = { ...cleanEnv(repo.dir), GH_TOKEN: "secret", SHEPHERD_SANDBOX_READ_ONLY: "~/toolchain" };
  await using db = openSqlite(":memory:");
  await migrate(db, settingsMigrations);
  const events = new EventBus();
  const settings = await Settings.load([...herdSettings, ...confinementSettings], env, db, events);
  const context = { db, events, settings, env, clock: systemClock, stateDir: join(repo.dir, "state") };
  using ingress = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const herd = createHerd(context, { url: ingress.url.origin, ingressUrl: ingress.url.origin });
  const cwd = join(repo.dir, "checkout");
  gitSync(
    repo.repo,
    ...(kind === "clone" ? ["clone", "-q", "--shared", "."] : ["worktree", "add", "-q", "--detach"]),
    cwd,
  );

  const place = {
    repoPath: repo.repo,
    cwd,
    dir: join(repo.dir, "state/job"),
    readOnlyPaths: [join(repo.dir, "notes")],
  };
  const cell = await folderCell({ ...place, profile: "autonomous", writable });
  const script = `git log --format=%s; git status --short; cat ../notes/plan ../toolchain/tool; echo " $GIVEN$GH_TOKEN"
    test -e ../secret && echo secret; touch made && echo wrote; git config core.fsmonitor ./planted`;
  const program = { argv: ["sh", "-c", script], env: { ...agentEnvironment(context), GIVEN: "given" } };
  const confined = await confineProgram(herd, cell, program);
  const { stdout } = await run(confined.argv, { env: confined.env });
  expect(stdout).toBe(`Start\nthe plana tool given\n${writable ? "wrote\n" : ""}`);
  expect(gitSync(cwd, "config", "--list")).not.toContain("planted");
});

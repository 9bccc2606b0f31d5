import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { findProgram } from "../../../test/support/programs";
import { cleanEnv, gitSync, makeRepo, scratch, writeFiles } from "../../../test/support/scratch";
import { contents } from "../../../test/support/worktrees";
import { bunCommand } from "../../base/programs";
import { run } from "../../base/subprocess";
import { removeWorkspace, restoreWorkspace, saveWorkspace } from "./archive";
import { createWorkspace, planWorkspace, resolveBase } from "./create";
import { snapshotWorktree } from "./snapshot";

const NAME = "wherever the disk fills up, that is named, and nothing is lost or left half-made";

/** Runs itself again, with a disk of 2 MB. */
test.skipIf(!findProgram("bwrap"))(NAME, async () => {
  if (process.env.SMALL_DISK) return fillAtEveryStep(process.env.SMALL_DISK);
  using disk = scratch();
  const mount = ["bwrap", "--dev-bind", "/", "/", "--size", "2000000", "--tmpfs", disk.dir];
  const again = bunCommand("test", "--timeout=100000", import.meta.path);
  const { stderr } = await run([...mount, ...again], { env: { ...cleanEnv(disk.dir), SMALL_DISK: disk.dir } });
  expect(stderr).toContain(" 1 pass");
});

async function fillAtEveryStep(disk: string) {
  const repoPath = makeRepo(join(disk, "repo"), { a: "x".repeat(10_000), "dir/b": "b" });
  const filler = join(disk, "filler");
  const withEverMoreRoom = async (step: () => Promise<unknown>, afterFailure = () => {}) => {
    for (let blocks = 0; blocks < 100; blocks++) {
      const { bavail, bsize } = statfsSync(disk);
      writeFileSync(filler, Buffer.alloc((bavail - blocks) * bsize, 1));
      const outcome = await step().then(
        () => "done",
        (error) => (error.code === "disk_full" ? "full" : error),
      );
      rmSync(filler);
      if (outcome === "done") return;
      expect(outcome).toBe("full");
      afterFailure();
    }
    throw new Error("The step never had enough room");
  };
  const base = await resolveBase(repoPath, "main");
  const ws = await planWorkspace({ repoPath, name: "task", base, storeDir: join(disk, "store"), taken: () => false });
  const expectNoWorktree = () => {
    const dirs = [dirname(ws.path), join(repoPath, ".git/worktrees")];
    expect(dirs.filter(existsSync).flatMap((dir) => readdirSync(dir))).toEqual([]);
  };
  await withEverMoreRoom(
    () => createWorkspace(ws, { copy: [] }),
    () => {
      expectNoWorktree();
      expect(gitSync(repoPath, "branch")).toBe("* main");
    },
  );
  writeFiles(ws.path, { staged: "s", untracked: "u" });
  gitSync(ws.path, "add", "staged");
  const state = () => [contents(ws.path), gitSync(ws.path, "status", "-sb")];
  const before = state();
  await withEverMoreRoom(() => snapshotWorktree(ws));
  await withEverMoreRoom(() => saveWorkspace(ws));
  await withEverMoreRoom(() => removeWorkspace(ws));
  await withEverMoreRoom(() => restoreWorkspace(ws), expectNoWorktree);
  expect(state()).toEqual(before);
}

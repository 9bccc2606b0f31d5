import { expect, test } from "bun:test";
import { globSync, readFileSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { gitSync, writeFiles } from "../../../test/support/scratch";
import { until } from "../../../test/support/until";
import { sample } from "../../../test/support/worktrees";
import { diffSize } from "./diff";
import { snapshotDir } from "./snapshot-store";
import { requireGitDir } from "./workspace";

test("the checked copy of the index hides no edit, and follows the real index", async () => {
  using project = sample({ "a.txt": "one\n", "b.txt": "one\n", "c.txt": "one\n" });
  const workspace = await project.start();
  const index = join(requireGitDir(workspace), "index");
  const cached = () => globSync("index/*", { cwd: snapshotDir(workspace) });
  const changed = async () => (await diffSize(workspace)).files;
  // Only its content tells this edit from the file that was checked out.
  const { mtime } = statSync(join(workspace.path, "a.txt"));
  writeFiles(workspace.path, { "a.txt": "two\n" });
  utimesSync(join(workspace.path, "a.txt"), mtime, mtime);
  const before = readFileSync(index);
  await until("a copy is kept", async () => (await changed()) === 1 && cached().length === 1);
  expect(await changed()).toBe(1);
  writeFiles(workspace.path, { "b.txt": "two\n", ".gitignore": "ignored\n", ignored: "" });
  expect(await changed()).toBe(3);
  expect(readFileSync(index)).toEqual(before);
  gitSync(workspace.path, "add", "-f", "ignored");
  expect(await changed()).toBe(4);
});

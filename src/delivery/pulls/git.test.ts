import { expect, test } from "bun:test";
import { join } from "node:path";
import { commitFiles, gitSync, makeRepo, scratch } from "../../../test/support/scratch";
import { fingerprint } from "./git";

test("a diff keeps its fingerprint over a rebase, and not when a line moves", async () => {
  using folder = scratch();
  const file = (...lines: string[]) => ({
    "a.py": ["def drop():", ...lines.map((line) => `  ${line}()`), ""].join("\n"),
  });
  const repo = makeRepo(join(folder.dir, "repo"), file("open", "load", "erase", "log"));
  const of = (files: Record<string, string>) => {
    gitSync(repo, "checkout", "-q", "--detach", "main");
    return fingerprint(repo, [`main...${commitFiles(repo, files)}`]);
  };
  const judged = await of(file("open", "load", "authorize", "erase", "log"));
  expect(await of(file("open", "load", "erase", "authorize", "log"))).not.toBe(judged);
  gitSync(repo, "checkout", "-q", "main");
  commitFiles(repo, file("lock", "connect", "load", "erase", "log"));
  expect(await of(file("lock", "connect", "load", "authorize", "erase", "log"))).toBe(judged);
});

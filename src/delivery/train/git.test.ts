import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { commitFiles, gitSync, makeRepo, scratch } from "../../../test/support/scratch";
import { trainGit } from "./git";

function branches(repoPath: string, changes: Record<string, string>[]) {
  return changes.map((files, index) => {
    gitSync(repoPath, "checkout", "-q", "-b", `pr${index}`, "main");
    return { id: `s${index}`, number: index + 1, head: commitFiles(repoPath, files) };
  });
}

test("it keeps apart what conflicts, and runs no merge driver", async () => {
  using folder = scratch();
  const repoPath = makeRepo(join(folder.dir, "repo"), {
    shared: "old\n",
    moved: "old\n",
    ".gitattributes": "* merge=own\n",
  });
  const ran = join(folder.dir, "ran");
  gitSync(repoPath, "config", "merge.own.driver", `touch ${ran}`);
  const tickets = branches(repoPath, [{ shared: "one\n" }, { shared: "two\n" }, { moved: "mine\n" }, { added: "" }]);
  gitSync(repoPath, "checkout", "-q", "main");
  const onto = commitFiles(repoPath, { moved: "theirs\n" });
  const { assemble } = trainGit(join(folder.dir, "scratch"));
  const place = { repoPath, base: "main" };

  const batch = await assemble(place, onto, tickets);
  expect(batch).toMatchObject({
    members: [{ number: 1 }, { number: 4 }],
    conflicts: [{ number: 3, files: ["moved"] }],
    level: false,
  });
  expect(gitSync(repoPath, "show", `${batch.commit}:shared`, `${batch.commit}:moved`)).toBe("one\ntheirs");
  expect(batch.members[1]?.tree).toBe(gitSync(repoPath, "rev-parse", `${batch.commit}^{tree}`));
  expect((await assemble(place, onto, tickets)).commit).not.toBe(batch.commit);
  expect(gitSync(repoPath, "diff", onto, (await assemble(place, onto, [])).commit)).toBe("");
  expect([existsSync(ran), readdirSync(join(folder.dir, "scratch"))]).toEqual([false, []]);
});

test("a partial clone gets the files that a merge needs", async () => {
  using folder = scratch();
  const lines = (first: string, last: string) => `${first}\n1\n2\n3\n4\n${last}\n`;
  const origin = makeRepo(join(folder.dir, "origin"), { file: lines("a", "z") });
  gitSync(origin, "config", "uploadpack.allowFilter", "true");
  gitSync(folder.dir, "clone", "-q", "--filter=blob:none", `file://${origin}`, "repo");
  const repoPath = join(folder.dir, "repo");
  const tickets = branches(repoPath, [{ file: lines("A", "z") }]);
  const onto = commitFiles(origin, { file: lines("a", "Z") });
  gitSync(repoPath, "fetch", "-q");
  const { commit } = await trainGit(join(folder.dir, "scratch")).assemble({ repoPath, base: "main" }, onto, tickets);
  expect(gitSync(repoPath, "show", `${commit}:file`)).toBe(lines("A", "Z").trim());
});

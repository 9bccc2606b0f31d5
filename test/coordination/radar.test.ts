// The radar's parts against real git.
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { BASE, Judge } from "../../src/herd/coordination/radar/judge";
import { conflictingPairs } from "../../src/herd/coordination/radar/merge";
import { Mirror } from "../../src/herd/coordination/radar/mirror";
import { gitDirOf } from "../../src/herd/worktree/workspace";
import { commitFiles, gitSync, writeFiles } from "../support/scratch";
import { sample } from "../support/worktrees";

const lines = (name) => Array.from({ length: 8 }, (_, n) => `line ${n} of ${name}\n`).join("");
const NAMES = ["a.txt", "b é.txt", "dir/c.txt", "dir/d.txt"];
const FILES = Object.fromEntries(NAMES.map((name) => [name, lines(name)]));

const step = fc.record({
  kind: fc.constantFrom("edit", "edit", "edit", "append", "add", "delete", "rename", "move-folder", "stage", "commit"),
  name: fc.constantFrom(...NAMES),
  to: fc.constantFrom("new", "new/file.txt", "dir/new.txt"),
  line: fc.nat(3),
  word: fc.constantFrom("one", "two"),
});

function apply(root, { kind, name, to, line, word }) {
  const at = (path) => join(root, path);
  const isFile = (path) => existsSync(at(path)) && statSync(at(path)).isFile();
  const isFree = !existsSync(at(to)) && !isFile(dirname(to));
  if (kind === "stage") gitSync(root, "add", "-A");
  else if (kind === "commit") commitFiles(root, {});
  else if (kind === "add" && isFree) writeFiles(root, { [to]: `${word}\n` });
  else if (kind === "move-folder" && existsSync(at("dir")) && !existsSync(at(word))) renameSync(at("dir"), at(word));
  else if (!isFile(name)) return;
  else if (kind === "delete") rmSync(at(name));
  else if (kind === "rename" && isFree) {
    mkdirSync(dirname(at(to)), { recursive: true });
    renameSync(at(name), at(to));
  } else if (kind === "edit" || kind === "append") {
    const text = readFileSync(at(name), "utf8").split("\n");
    writeFileSync(at(name), text.with(kind === "edit" ? line : text.length - 1, word).join("\n"));
  }
}

async function judge(project, workspaces) {
  const base = gitSync(project.repo, "rev-parse", "main");
  const mirrors = workspaces.map(() => new Mirror(join(project.dir, "radar", crypto.randomUUID())));
  await Promise.all(mirrors.map((mirror, n) => mirror.refresh(workspaces[n], base)));
  const place = { repoPath: project.repo, scratchDir: project.dir, base, borrowed: mirrors.map((it) => it.objects) };
  return new Judge().judge(
    place,
    mirrors.flatMap(({ scan }, n) => (scan ? [{ id: `${n}`, scan, variantGroup: null }] : [])),
  );
}

const stateOf = ({ path }) => [readFileSync(join(gitDirOf(path), "index"), "hex"), gitSync(path, "rev-parse", "HEAD")];

function realMerge(path, other) {
  try {
    gitSync(path, "merge", "-q", "--no-edit", other);
    return null;
  } catch {
    return gitSync(path, "diff", "-z", "--name-only", "--diff-filter=U").split("\0").filter(Boolean);
  }
}

test("verdicts agree with git merge, and leave index, branch and objects untouched", async () => {
  using project = sample(FILES);
  const pair = [await project.start("one"), await project.start("two")];
  const seen = { clean: 0, conflicting: 0 };
  const steps = fc.array(step, { minLength: 1, maxLength: 4 });
  const only = (kind, more = {}) => [{ kind, name: "a.txt", to: "new", line: 0, word: "one", ...more }];
  const examples = [
    [only("move-folder"), only("add", { to: "dir/new.txt" })],
    [only("add"), only("add", { to: "new/file.txt" })],
    [only("rename"), only("edit")],
  ];
  const property = fc.asyncProperty(steps, steps, async (...scripts) => {
    for (const [n, { path }] of pair.entries()) {
      gitSync(path, "reset", "-q", "--hard", "main");
      gitSync(path, "clean", "-qfd");
      for (const each of scripts[n]) apply(path, each);
    }
    const state = () => [pair.map(stateOf), gitSync(project.repo, "count-objects")];
    const before = state();
    const [finding] = await judge(project, pair);
    expect(state()).toEqual(before);

    for (const { path } of pair) commitFiles(path, {});
    const unmerged = realMerge(pair[0].path, pair[1].branch);
    seen[unmerged ? "conflicting" : "clean"]++;
    expect(finding !== undefined).toBe(unmerged !== null);
    // Git names a displaced file after the branch, which the radar's commits lack.
    if (unmerged?.length) expect(finding.files).toEqual([...new Set(unmerged.map((name) => name.replace(/~.*/, "")))]);
  });
  await fc.assert(property, { seed: 5, numRuns: 36, examples });
  expect(Math.min(seen.clean, seen.conflicting)).toBeGreaterThan(5);
});

test("a conflict that comes from a newer base is laid at the base, not at the session that has it", async () => {
  using project = sample(FILES);
  const old = await project.start("old");
  commitFiles(project.repo, { "a.txt": "upstream\n" });
  const recent = await project.start("recent");
  writeFiles(old.path, { "a.txt": "mine\n", "dir/c.txt": `first\n${FILES["dir/c.txt"]}` });
  writeFiles(recent.path, { "dir/c.txt": `${FILES["dir/c.txt"]}last\n` });
  expect(await judge(project, [old, recent])).toEqual([{ a: "0", b: BASE, files: ["a.txt"] }]);

  // In the middle of a merge, its conflict markers are not taken for its work.
  commitFiles(old.path, {});
  expect(realMerge(old.path, "main")).toEqual(["a.txt"]);
  expect(await judge(project, [old])).toEqual([]);
});

test("no configured merge driver runs, and git's own union does", async () => {
  using project = sample({ ...FILES, ".gitattributes": "a.txt merge=custom\ndir/c.txt merge=union\n" });
  const pair = [await project.start("one"), await project.start("two")];
  const trace = join(project.dir, "ran");
  gitSync(project.repo, "config", "merge.custom.driver", `touch ${trace}`);
  writeFiles(project.dir, { ".gitconfig": `[merge "custom"]\ndriver = touch ${trace}\n` });
  for (const { path, branch } of pair) writeFiles(path, { "a.txt": `${branch}\n`, "dir/c.txt": `${branch}\n` });
  expect(await judge(project, pair)).toEqual([{ a: "0", b: "1", files: ["a.txt"] }]);
  expect(existsSync(trace)).toBe(false);
});

test("of a set of commits, the pairs that conflict are found, and a missing commit is unknown", async () => {
  using project = sample(FILES);
  const { repo, dir } = project;
  const base = gitSync(repo, "rev-parse", "HEAD");
  const [one, two, three] = [{ "a.txt": "1\n" }, { "a.txt": "2\n" }, { "e.txt": "3\n" }].map((files) => {
    gitSync(repo, "checkout", "-q", "--detach", base);
    return commitFiles(repo, files);
  });
  const place = { repoPath: repo, scratchDir: dir, base };
  expect(await conflictingPairs(place, [one, two, three])).toEqual([{ pair: [one, two], files: ["a.txt"] }]);
  const missing = "1".repeat(40);
  expect((await conflictingPairs(place, [one, missing, two])).map(({ files }) => files)).toEqual([
    null,
    ["a.txt"],
    null,
  ]);
});

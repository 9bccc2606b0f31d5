import { expect, test } from "bun:test";
import fc from "fast-check";
import { shellQuote } from "../../base/programs";
import { judge, withPrefix } from "./judge";
import { simpleCommands } from "./shell";

const place = { cwd: "/var/tmp/tree", worktree: "/var/tmp/tree", env: { HOME: "/var/tmp", TMPDIR: "/dev/shm/t" } };
const routed = async (line: string) => withPrefix(line, (await judge(line, place)).heavyAt, "SLOT ");

test.each([
  "git stash",
  "git stash pop",
  "git -C sub stash push -m 'later'",
  "git -c a.b=c stash -u && npm test",
  "git stash apply stash@{0}",
  "if true; then /usr/bin/git stash drop; fi",
  'echo "$(git stash)"',
  "bash -lc 'cd x; git stash'",
  "cat <<EOF\ntext\nEOF\ngit stash",
])("refuses the stash stack: %s", async (line) => {
  expect((await judge(line, place)).refusal).toContain("share one stash stack");
});

test
  .if(process.platform === "linux")
  .each([
    "git worktree add /dev/shm/copy main",
    "git worktree add -b topic ../../../dev/shm/copy",
    "cd /dev/shm/new && npm ci",
    "cd $TMPDIR; yarn",
    'cd "$(mktemp -d)" && bun install',
    "npm --prefix=/dev/shm/x install",
    "pnpm -C /dev/shm add left-pad",
  ])("refuses a tmpfs: %s", async (line) => {
  expect((await judge(line, place)).refusal).toContain("tmpfs");
});

test.each([
  "git stash list",
  "git stash apply 1a2b3c4d",
  "git commit -m 'never git stash; git stash pop'",
  "git commit -m \"$(cat <<'EOF'\nDon't use it (ever)\ngit stash\nEOF\n)\"",
  "grep -r 'git stash' . # git stash",
  "git log --grep stash",
  "npm ci",
  "cd /dev/shm && npm ls",
  'cd "$somewhere" && npm ci',
  "git worktree add ../copy",
])("lets pass: %s", async (line) => {
  expect(await judge(line, place)).toEqual({ refusal: null, heavyAt: [] });
});

test("a worktree that is itself on a tmpfs may install", async () => {
  expect((await judge("npm ci", { ...place, cwd: "/dev/shm/w/web", worktree: "/dev/shm/w" })).refusal).toBeNull();
});

test.each([
  "cd web && CI=1 SLOT npm test 2>&1 | tail -5",
  "SLOT tsc && SLOT ./node_modules/.bin/vitest run",
  "SLOT timeout 60 cargo +nightly clippy --all",
  "(cd a; SLOT pnpm --filter web run test:unit) > out.txt",
  "out=$(SLOT python3 -m pytest -v)",
  "SLOT npm -w web run build",
  "SLOT npx vitest@3 run",
  "SLOT uv run pytest",
  "exec SLOT make -j 4",
  "SLOT sh -c 'go test ./...'",
  "npm run dev & npm run test:watch; tsc -w; vitest --watch; vite; make clean",
  "npm install vitest; cargo --version; command -v tsc; echo npm test; tools=(tsc jest)",
])("routes what is heavy, and nothing else: %s", async (expected) => {
  expect(await routed(expected.replaceAll("SLOT ", ""))).toBe(expected);
});

test("reads back any quoted command, and ends on any text", () => {
  const argv = fc.array(fc.string({ unit: fc.constantFrom(..."ab '\"\\$`;&|()<>#\n=") }));
  const roundTrip = fc.property(argv, (args) => {
    const words = simpleCommands(shellQuote(["run", ...args])).map((command) => command.map((word) => word.text));
    expect(words).toEqual([["run", ...args]]);
    const noise = args.join(" ");
    expect(
      simpleCommands(noise)
        .flat()
        .every(({ start }) => start < noise.length),
    ).toBe(true);
  });
  fc.assert(roundTrip, { seed: 6, numRuns: 500 });
  expect(simpleCommands("$(".repeat(50_000)).length).toBeGreaterThan(0);
});

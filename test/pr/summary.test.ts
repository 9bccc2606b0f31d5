import { expect, test } from "bun:test";
import { GREEN, thread, workspace } from "./harness";

const ONCE = ["--timeout", "0", "--debounce", "0", "--format=json", "--ready-delay", "0"];

test("a set gives each PR a row, and marks and writes nothing", async () => {
  using space = workspace();
  const specs = [
    { state: "MERGED" },
    { mergeable: "CONFLICTING" },
    { checks: [{ name: "test", conclusion: "FAILURE" }] },
    { comments: [{ id: "IC_1" }] },
    { checks: [{ name: "test", status: "QUEUED" }] },
    { draft: true },
    { checks: GREEN },
    { state: "CLOSED" },
  ];
  const numbers = specs.map((spec) => String(space.github.addPr(spec).number));
  const { json, code } = await space.run(...numbers, ...ONCE);
  expect([code, json.reason, space.github.mutations]).toEqual([12, "actionable", []]);
  expect(json.prs.map(({ action, reasons }) => `${action} ${reasons}`)).toEqual([
    "cancel merged",
    "fix_code merge-conflicts",
    "fix_code failing-checks",
    "fix_code review-work",
    "wait pending-or-unknown",
    "mark_ready draft-appears-ready",
    "cancel appears-ready",
    "cancel closed",
  ]);
  const command = json.prs[3].pollCommand.split(" ").slice(1);
  expect((await space.run(...command, "--debounce", "0")).out).toContain("Text of IC_1.");
  expect(await space.run("42", "46", ...ONCE)).toMatchObject({ code: 10, json: { reason: "timeout" } });
  expect(await space.run("48", "49", ...ONCE)).toMatchObject({ code: 14, json: { reason: "all_terminal" } });
  expect((await space.run("42", "48", "--merge")).out).toContain("- #48 [MERGE] `Change 48` — appears-ready");
});

test("an idle set is read once, and then only what changes", async () => {
  using space = workspace();
  const prs = [42, 43, 44].map(() => space.github.addPr({ checks: [{ name: "test", status: "QUEUED" }] }));
  space.github.inject({
    on: "Probe",
    skip: 4,
    before: () => (prs[1].checks[0] = { name: "test", conclusion: "FAILURE" }),
  });
  expect((await space.run("42", "43", "44", "--interval", "0.01s", "--until-terminal", "--debounce", "0")).code).toBe(
    12,
  );
  expect(space.github.requests.filter(({ name }) => name === "PullRequest")).toHaveLength(4);
});

function addStack({ github }, upperChanges = {}) {
  const lower = github.addPr({ checks: GREEN });
  const upper = github.addPr({ checks: GREEN, baseRef: lower.headRef, baseSha: lower.headSha, ...upperChanges });
  github.repo("owner/repo", { stacks: [{ number: 7, prs: [42, 43] }] });
  return [lower, upper];
}

test("a stack is shepherded from the bottom, and merged whole", async () => {
  using space = workspace();
  const [lower, upper] = addStack(space, { draft: true });
  const stack = (...flags) => space.run("--stack", "43", ...ONCE, ...flags);
  const layer = async (number, ...flags) =>
    (await space.run("iterate", number, "--format=json", "--ready-delay", "0", ...flags)).json;

  const start = await stack("--merge");
  expect([start.code, start.json.selection]).toEqual([16, { kind: "stack", anchor: 43, stackNumber: 7, stackSize: 2 }]);
  expect(start.json.prs[0].pollCommand).not.toContain("--merge");
  expect(start.json.prs[1]).toMatchObject({ blockedByPr: 42, pollProbe: true });
  expect(start.json.prs[1].pollCommand).toContain("--timeout 1s --debounce 0s --no-auto-mark-ready");
  expect((await layer("43")).stackDraftHold).toEqual({
    kind: "lower-layer-not-ready",
    lowerLayer: { pr: 42, reason: "no-ready-receipt" },
  });

  expect((await layer("42", "--merge")).fix.instructions.join()).toContain(
    `--stack https://github.com/owner/repo/pull/42 --until-terminal --merge`,
  );
  expect((await layer("43")).action).toBe("mark_ready");
  expect((await layer("43")).action).toBe("cancel");
  expect(await stack()).toMatchObject({ code: 0, json: { stackMergeable: true } });
  const merge = await stack("--merge");
  expect([merge.code, merge.json.instructions.join()]).toEqual([
    15,
    expect.stringContaining("GH_REPO=owner/repo gh stack merge --yes --squash 7"),
  ]);

  lower.events.push({ type: "ReopenedEvent", at: Date.now() });
  expect(await stack("--merge")).toMatchObject({ code: 16, json: { stackMergeable: false } });
  lower.events.pop();
  Object.assign(lower, { queueEntry: { position: 1, state: "QUEUED" }, baseSha: "e".repeat(40) });
  expect((await stack("--merge")).json.nextAction).toBe("wait");
  for (const pr of [lower, upper]) pr.state = "MERGED";
  expect((await stack("--merge")).json).toMatchObject({ nextAction: "cancel", reason: "all_terminal" });
});

test("a layer left behind by its parent is told how to catch up", async () => {
  using space = workspace();
  const [lower] = addStack(space, { baseSha: "e".repeat(40) });
  expect((await space.run("--stack", "42", ...ONCE)).json.stackAncestry).toMatchObject([{ parentPr: 42, childPr: 43 }]);
  expect((await space.run("iterate", "43")).out).toContain(`git rebase --onto ${lower.headSha} ${"e".repeat(40)}`);
});

test("a closed layer goes to a person once the other layers have nothing to do", async () => {
  using space = workspace();
  const [lower, upper] = addStack(space, { draft: true, threads: [thread("PRRT_1")] });
  lower.state = "CLOSED";
  const busy = await space.run("--stack", "43", ...ONCE);
  expect([busy.code, busy.json.instructions.join()]).toEqual([16, expect.stringContaining("#42 needs a person")]);
  upper.threads = [];
  expect((await space.run("--stack", "43", ...ONCE)).code).toBe(13);
  const alone = space.github.addPr();
  expect(await space.run("--stack", String(alone.number))).toMatchObject({
    code: 69,
    err: expect.stringContaining("not in a stack"),
  });
});

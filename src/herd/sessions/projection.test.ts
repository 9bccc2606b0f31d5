import { expect, test } from "bun:test";
import fc from "fast-check";
import { Session } from "../wire";
import { nameFromPrompt, slug } from "./names";
import { nextChange, project, restingFacts } from "./projection";
import { blankRecord } from "./record";

const MINUTE = 60_000;
const given = {
  id: "s",
  name: "n",
  prompt: "p",
  repoPath: "/r",
  baseBranch: "main",
  worktreePath: "/w",
  agentProvider: "claude",
  createdAt: 0,
};
const record = blankRecord({ ...given, number: 7, stage: "agent", prompted: true });
const host = (state: string | null, rest = {}) => ({
  startedAt: 0,
  lastOutputAt: 0,
  exit: null,
  status: state && { state, message: null, at: 0 },
  ...rest,
});
const facts = (changes) => ({ ...restingFacts(record), ...changes });
const tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const asking = { tokens, question: { text: "Which?", options: [] }, failure: null };

test("a silent turn stays working; a screen that is motionless for long is a stall, later inside a tool", () => {
  const working = facts({ host: host("working") });
  expect(project(working, MINUTE)).toMatchObject({ session: { status: "running", phase: "working" }, hold: null });
  expect(nextChange(working, MINUTE)).toBe(8 * MINUTE);
  expect(project(working, 8 * MINUTE)).toMatchObject({
    session: { status: "running" },
    hold: { code: "blocked-stall" },
  });
  expect(nextChange({ ...working, activity: { tool: "Bash" } }, MINUTE)).toBe(20 * MINUTE);
});

test("a turn that has ended rests, however much a dev server prints", () => {
  expect(project(facts({ host: host("done", { lastOutputAt: 99 }), activeUntil: 999 }), 100).session.phase).toBe(
    "idle",
  );
});

test("a question counts once the transcript has caught up, and until a steer is on its way", () => {
  const ended = facts({ host: host("done"), transcript: asking });
  expect(project({ ...ended, settled: false }, 0)).toMatchObject({
    session: { status: "done", phase: "working" },
    question: null,
  });
  expect(project(ended, 0)).toMatchObject({ session: { phase: "needs_input" }, hold: { code: "question" } });
  expect(project({ ...ended, pending: [{ source: "operator", createdAt: 1 }] }, 1).session.phase).toBe("working");
});

test("a screen that we cannot read needs input once it has stood still with a steer waiting", () => {
  const screen = { reading: { kind: "unknown" }, tail: ["Some new dialog"] };
  const stuck = facts({ host: host(null), screen, pending: [{ source: "task", createdAt: 0 }], waitingFor: "screen" });
  expect(project(stuck, 1000).block).toBeNull();
  expect(project(stuck, nextChange(stuck, 1000))).toMatchObject({
    session: { phase: "needs_input" },
    block: { tail: screen.tail },
  });
});

test("whatever the facts, no dead agent looks busy, and whoever needs the operator has a reason", () => {
  const hosts = fc.oneof(
    fc.constantFrom("gone", "unknown"),
    fc
      .tuple(
        fc.constantFrom("idle", "working", "done", "blocked", "error", null),
        fc.constantFrom(null, null, { code: 0, at: 1 }, { code: 1, at: 1 }),
      )
      .map(([state, exit]) => host(state, { exit })),
  );
  const menu = { kind: "menu", shape: "menu", title: "t", options: [], takesText: false };
  const anyFacts = fc.record({
    host: hosts,
    record: fc
      .record({
        stage: fc.constantFrom("setup", "agent"),
        prompted: fc.boolean(),
        halt: fc.constantFrom(null, { reason: "operator", at: 5, message: null }),
      })
      .map((changes) => ({ ...record, ...changes })),
    screen: fc.constantFrom(
      null,
      { reading: menu, tail: ["x"] },
      { reading: { kind: "composer", draft: "" }, tail: [] },
    ),
    transcript: fc.constantFrom(null, asking, {
      tokens,
      question: null,
      failure: { reason: "usage_limit", message: "m", resetAt: 9 },
    }),
    settled: fc.boolean(),
    pending: fc.constantFrom([], [{ source: "operator", createdAt: 9 }], [{ source: "TASK-01", createdAt: 1 }]),
    waitingFor: fc.constantFrom(null, "draft", "menu", "halted", "receipt"),
  });
  const property = fc.property(anyFacts, (changes) => {
    const { session, hold } = project(facts(changes), 10);
    Session.parse(session);
    const setupJustEnded = session.stage === "setup" && changes.host.exit?.code === 0;
    if (session.liveness !== "alive" && !setupJustEnded)
      expect([session.status, session.phase === "working"]).toEqual(["idle", false]);
    if (session.phase === "needs_input" || session.phase === "halted") expect(hold).not.toBeNull();
    expect(session.phase === "halted").toBe(session.haltReason !== null);
  });
  fc.assert(property, { seed: 11, numRuns: 3000 });
});

test("names are fit for a branch, whatever the prompt", () => {
  expect(nameFromPrompt("Please add OAuth login to the settings page, and don't break it")).toBe(
    "add-oauth-login-settings-page",
  );
  expect(nameFromPrompt("設定を直して")).toBe("task");
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 300 }), (text) =>
      /^([a-z0-9]+(-[a-z0-9]+)*)?$/.test(slug(text)),
    ),
    { seed: 3 },
  );
});

test("an agent that has taken a prompt is running, before it reports the turn", () => {
  const taken = facts({ host: host("idle"), settled: false, expectsTurn: true });
  expect(project(taken, 0).session).toMatchObject({ status: "running", phase: "working" });
});

// The gate's rules against a random agent, reviewer, operator and clock, with a crash possible between any two steps.
import { expect, test } from "bun:test";
import fc from "fast-check";
import {
  decide,
  isApproved,
  MAX_ERRORS,
  NEW_PLAN,
  RETRY_MS,
  release,
  withFreshBudget,
} from "../../src/delivery/plans/decide";
import { withAnswers, withQuestions } from "../../src/delivery/plans/questions";
import { overlayOf } from "../../src/delivery/plans/show";
import { RELEASED } from "../../src/delivery/plans/texts";

const OUTCOMES = {
  approve: { state: "done", result: { decision: "approved", summary: "ok", body: "", findings: [] } },
  reject: { state: "done", result: { decision: "changes_requested", summary: "no", body: "", findings: ["f"] } },
  fail: { state: "failed", failure: { code: "exited", message: "gone", output: "" } },
};

class World {
  state = NEW_PLAN;
  isPlanning = true;
  plan = null;
  amendments = 0;
  agent = "busy";
  now = 1;
  jobs = new Map();
  steers = new Map();
  approvals = new Set();
  budgets = 1;

  constructor(
    readonly isUnattended,
    readonly cap,
  ) {}

  get facts() {
    const { state, isPlanning, plan, amendments, agent, isUnattended, cap } = this;
    const subject = plan === null ? null : { plan, planHash: plan, amendments };
    return { state, isPlanning, subject, agent, isUnattended, cap, job: this.jobs.get(state.review?.n)?.job ?? null };
  }

  get running() {
    return [...this.jobs.values()].filter(({ job }) => job.state === "running");
  }

  /** With `crashes`, a steer is stored and the note of that is lost. */
  step(crashes = false) {
    const step = decide(this.facts, this.now);
    if (step.act === "store") this.store(step.state);
    if (step.act === "end-planning") this.isPlanning = false;
    if (step.act === "cancel-review") this.jobs.delete(step.review.n);
    if (step.act === "start-review") this.jobs.set(step.review.n, { ...step.review, job: { state: "running" } });
    if (step.act === "steer") {
      expect(this.steers.get(step.n) ?? step.text).toBe(step.text);
      if (!this.steers.has(step.n)) this.agent = "busy";
      this.steers.set(step.n, step.text);
      if (!crashes) this.state = { ...this.state, owed: this.state.owed.slice(1) };
    }
    expect(this.running.length).toBeLessThanOrEqual(1);
    return step;
  }

  store(state) {
    if (state.released && !this.state.released) expect(this.approvals).toContain(`${this.plan} ${this.amendments}`);
    this.state = JSON.parse(JSON.stringify(state));
  }

  judge(outcome) {
    for (const running of this.running) {
      running.job = OUTCOMES[outcome];
      if (outcome === "approve") this.approvals.add(`${running.plan} ${running.amendments}`);
    }
  }

  settle() {
    for (let steps = 0; steps < 30; steps++) {
      const step = this.step();
      if (step.act === "wait") return step;
    }
    throw new Error("the pass does not end");
  }

  /** What goes through the gate's own queue comes between passes. */
  operate(change) {
    this.settle();
    if (this.isPlanning) this.store(change(this.facts));
  }
}

const EVENTS = {
  step: (world) => world.step(),
  crash: (world) => world.step(true),
  settle: (world) => world.settle(),
  rest: (world) => (world.agent = "resting"),
  work: (world) => (world.agent = "busy"),
  writeA: (world) => (world.plan = "A"),
  writeB: (world) => (world.plan = "B"),
  erase: (world) => (world.plan = null),
  amend: (world) => world.amendments++,
  later: (world) => (world.now += RETRY_MS),
  approve: (world) => world.judge("approve"),
  reject: (world) => world.judge("reject"),
  fail: (world) => world.judge("fail"),
  go: (world) => world.operate((facts) => (isApproved(facts) ? release(facts, "steer") : facts.state)),
  resume: (world) => world.budgets++ && world.operate(withFreshBudget),
  ask: (world) =>
    world.operate(({ state }) => withQuestions(state, [{ id: "q", prompt: "?", kind: "freeform", options: [] }])),
  answer: (world) =>
    world.operate(({ state }) => {
      const open = state.questions.find(({ answer }) => answer === null);
      return open ? withAnswers(state, [{ blockId: open.blockId, questionId: "q", text: "a" }]) : state;
    }),
};

test("only an approved plan is released, nothing happens twice, and every run ends released or with the operator", () => {
  const names = [...Object.keys(EVENTS), "settle", "settle", "rest", "rest"];
  const events = fc.array(fc.constantFrom(...names), { maxLength: 60, size: "max" });
  const reviewer = fc.constantFrom(...Object.keys(OUTCOMES));
  const property = fc.property(
    fc.boolean(),
    fc.integer({ min: 1, max: 3 }),
    events,
    reviewer,
    fc.boolean(),
    (isUnattended, cap, happenings, verdict, revises) => {
      const world = new World(isUnattended, cap);
      for (const name of happenings) EVENTS[name](world);

      // From here nobody helps: the reviewer always says the same, and the agent answers each steer.
      let last;
      for (let turn = 0; turn < 2 * (cap + MAX_ERRORS) + 4; turn++) {
        if (world.agent === "busy" && revises) world.plan = `revision ${turn}`;
        world.agent = "resting";
        world.judge(verdict);
        world.now += RETRY_MS * MAX_ERRORS;
        last = world.settle();
      }

      expect(["executing", "go", "answers", "rework", "operator"]).toContain(last.reason);
      const { hold, quota } = overlayOf(world.facts, world.now);
      expect(Boolean(hold ?? quota)).toBe(world.isPlanning);
      expect(world.running).toEqual([]);
      const texts = [...world.steers.values()];
      expect(texts.filter((text) => text === RELEASED)).toHaveLength(world.isPlanning ? 0 : 1);
      expect(texts.filter((text) => text.includes("asks for changes")).length).toBeLessThanOrEqual(cap * world.budgets);
    },
  );
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

test("a failed review keeps the findings, spends no round, and is tried three times", () => {
  const world = new World(false, 5);
  for (const name of ["writeA", "rest", "settle", "reject", "settle", "writeB", "rest", "settle"]) EVENTS[name](world);
  const reasons = [1, 2, 3].map(() => {
    world.judge("fail");
    const { reason } = world.settle();
    world.now += RETRY_MS * MAX_ERRORS;
    world.settle();
    return reason;
  });
  expect(reasons).toEqual(["retry", "retry", "operator"]);
  expect(world.state.round).toBe(1);
  expect(world.state.verdicts.at(-1)).toMatchObject({ decision: "error", findings: ["f"] });
});

// The budgets and rules of the critic and of autopilot, on the pure decision.
import { expect, test } from "bun:test";
import { blockers } from "../../src/delivery/pulls/blockers";
import { decide } from "../../src/delivery/pulls/decide";
import { emptyRecord } from "../../src/delivery/pulls/facts";
import { withheld } from "../../src/delivery/pulls/feedback";
import { overlays } from "../../src/delivery/pulls/view";
import { NO_AUTOMATION } from "../../src/herd/automation";
import { check, NOW, review, situation, thread } from "../pr/facts";

const finding = { summary: "A gap.", body: "", findings: [{ text: "Fix it." }] };
const clean = { summary: "Fine.", body: "", findings: [] };
const crash = { state: "failed", failure: { code: "exited", message: "It crashed.", output: "" } };

/** A session under autopilot whose agent takes every steer and changes nothing. */
function scene(pr: object | null, answers: object[] = []) {
  const known = situation({ body: "", commitCount: 1, checks: [check("test")], ...pr });
  const facts = {
    id: "s",
    session: { ...NO_AUTOMATION, activity: "resting", stop: "0", lastMessage: "Done.", drained: false },
    policy: { autopilot: true, autoAddress: false, critic: true, reviewCap: 2, draftMode: false, signoff: "human" },
    record: { ...emptyRecord(), pr: pr && { state: "open", number: 42, headSha: "" } },
    pr: pr && known.pr,
    config: known.config,
    survey: { patchId: "first", files: [], noCi: false, roles: {} },
    work: { commits: [], dirty: false, hasHead: true },
    writers: new Map([["reviewer", true]]),
    evidence: new Map([["test", { logExcerpt: "1 failed" }]]),
    stale: null,
    steerState: null,
    reviewJob: null,
    stopJob: null,
    claim: null,
    stoppedAt: NOW,
    checksChangedAt: NOW,
  };
  const deeds: string[] = [];
  let now = NOW;
  const answer = () =>
    [answers.shift() ?? { state: "running" }].map((it) => ("state" in it ? it : { state: "done", result: it }))[0];

  /** Until it waits for something other than time. */
  function run() {
    for (let count = 0; count < 500; count++) {
      const step = decide(facts, now);
      if (step.act === "wait" && !step.until) return step;
      if (step.act === "wait") now = step.until;
      else if (step.act === "note") {
        Object.assign(facts.record, step.record);
        Object.assign(facts.session, step.session);
      } else if (step.act === "send") {
        deeds.push(facts.record.sending.source);
        Object.assign(facts, { steerState: "received", stoppedAt: now, stopJob: null });
        facts.session.stop += "+";
      } else if (step.act === "review") facts.reviewJob = (deeds.push("review"), answer());
      else if (step.act === "classify") facts.stopJob = answer();
      else if (step.act === "cancel-review") facts.record.review = (deeds.push("cancel"), null);
      else if (step.act === "publish-verdict") facts.record.published = facts.record.verdict.key;
      else return step;
      if (!facts.record.sending) facts.steerState = null;
      if (!facts.record.review) facts.reviewJob = null;
    }
    throw new Error("it never rests");
  }
  function push(head: string, patchId = head) {
    facts.pr.headRefOid = head;
    facts.survey.patchId = patchId;
  }
  const codes = () => blockers(facts).map(({ code }) => code);
  const quota = () => overlays(facts, null).find((it) => it.quota)?.quota?.kind;
  return { facts, deeds, run, push, codes, quota };
}

test("a verdict carries over a rebase, counts for no other diff, and a newer diff ends a review", () => {
  const { run, push, codes, deeds } = scene({}, [clean]);
  expect([run().reason, codes()]).toEqual(["It is ready to merge.", []]);
  push("rebased", "first");
  expect(codes()).toEqual(["critic_pending"]);
  run();
  expect([codes(), deeds]).toEqual([[], ["review"]]);
  for (const head of ["second", "third"]) {
    push(head);
    run();
  }
  expect([codes(), deeds]).toEqual([["critic_pending"], ["review", "review", "cancel", "review"]]);
});

test("findings go back once a round up to the cap, and reviews stop at twice the cap", () => {
  const { run, push, deeds, quota, codes } = scene({}, Array(9).fill(finding));
  const quotas = ["a", "b", "a", "c", "d", "e"].map((head) => (push(head), run(), quota()));
  expect(deeds).toEqual(["review", "critic", "review", "critic", "review", "review"]);
  expect(quotas).toEqual([undefined, "rework", "rework", "rework", "review", "review"]);
  expect(codes()).toEqual(["critic_pending"]);
});

test("an error is no pass, keeps the findings, and is tried up to the cap", () => {
  const { facts, run, push, deeds, quota, codes } = scene({}, [finding, crash, crash, clean]);
  run();
  push("second");
  run();
  expect([deeds, quota(), codes()]).toEqual([["review", "critic", "review", "review"], "error", ["critic_error"]]);
  expect(facts.record.verdict.findings).toEqual(["Fix it."]);
});

test("waiting costs no turn, and checks that never end go to a person", () => {
  const { run, deeds } = scene({ checks: [check("test", null)] });
  expect([run().hold?.code, deeds]).toEqual(["pr-escalated", []]);
});

test.each([
  ["a red head", { checks: [check("test", "FAILURE")] }],
  ["a conflict", { mergeable: "CONFLICTING", mergeStateStatus: "DIRTY", checks: [] }],
])("%s that the agent leaves is handed back after three steers", (_, pr) => {
  const { facts, run, deeds } = scene(pr);
  run();
  expect([deeds, facts.session.autopilotPaused]).toEqual([["pr", "pr", "pr"], true]);
});

test("a thread that stays unanswered escalates, and blocks the merge", () => {
  const { run, deeds, codes } = scene({ threads: [thread("T")] }, [clean]);
  expect(run().hold?.params?.reason).toContain("A thread keeps coming back");
  expect([deeds.filter((deed) => deed === "pr").length, codes()]).toEqual([3, ["feedback"]]);
});

test("a PR that is behind is updated without the agent, unless another feature has claimed it", () => {
  const { facts, run } = scene({ mergeStateStatus: "BEHIND" });
  expect(run().act).toBe("update-branch");
  facts.claim = { covers: "branch", reason: "In the train." };
  expect(run().act).toBe("wait");
});

test("autopilot tells an agent to go on ten times at most", () => {
  const { facts, run, deeds } = scene(null, Array(20).fill({ kind: "gate" }));
  run();
  expect([deeds.length, facts.session.autopilotQuestion]).toEqual([10, expect.stringContaining("10 times")]);
});

test.each([
  [{}, { autopilotComplete: true }, []],
  [{ drained: true }, { autopilotPaused: true }, ["autopilot"]],
  [{ activity: "blocked" }, { autopilotComplete: false, autopilotPaused: false }, []],
  [{ planPhase: "planning" }, { autopilotComplete: false, autopilotPaused: false }, []],
])("a claim to be complete by %j ends in %j", (session, outcome, steers) => {
  const { facts, run, deeds } = scene(null, Array(2).fill({ kind: "complete" }));
  Object.assign(facts.session, session);
  run();
  expect([facts.session, deeds]).toMatchObject([outcome, steers]);
});

test("a moved base is announced once", () => {
  const { facts, run, deeds } = scene(null);
  facts.policy.autopilot = false;
  facts.baseMove = { tip: "t", commits: ["abc Another change"] };
  run();
  expect([deeds, facts.record.baseNotice?.tip]).toEqual([["base"], "t"]);
});

test.each([
  ["never start", []],
  ["are skipped", [check("test", "SKIPPED")]],
])("a draft whose checks %s is reviewed and signed off, and is still not fit to merge", (_, checks) => {
  const { facts, run, deeds, codes } = scene({ isDraft: true, checks, rules: { requiredChecks: ["test"] } }, [clean]);
  Object.assign(facts.policy, { draftMode: true, signoff: "critic" });
  expect(decide(facts, NOW)).not.toMatchObject({ record: { review: expect.anything() } });
  expect([run().act, deeds]).toEqual(["mark-ready", ["review"]]);
  expect(codes()).toContain("checks_pending");
});

test("where no check ever reports, the critic runs after ten minutes and the merge goes to a person", () => {
  const { facts, run, deeds, codes } = scene({ checks: [] }, [clean]);
  expect(decide(facts, NOW)).toMatchObject({ act: "wait", until: NOW + 600_000 });
  expect(run().hold?.params?.reason).toContain("No check has run");
  expect([deeds, codes()]).toEqual([["review"], ["checks_pending"]]);
});

test.each([
  ["3 tests failed", ["pr", "pr", "pr"]],
  [null, []],
])("a failing status with no log and the description %p gives the steers %p", (summary, steers) => {
  const { run, deeds } = scene({ checks: [check("ci", "FAILURE", { run: null, jobId: null, summary })] });
  run();
  expect(deeds).toEqual(steers);
});

test("a request for changes by someone whose access is unproven stops the merge until it is dismissed", () => {
  const { facts, run, deeds, codes } = scene({ reviews: [review("R", "CHANGES_REQUESTED", { body: "" })] }, [clean]);
  facts.writers.set("reviewer", false);
  run();
  expect([deeds, codes()]).toEqual([["review"], ["changes_requested"]]);
  facts.record.feedback[withheld(facts.pr, facts)[0].digest] = "dismissed";
  expect(codes()).toEqual([]);
});

test.each([
  [{}, [], "archive"],
  [{ isCutOff: true }, ["agent_busy"], "archive"],
  [{ hasUnread: true }, ["agent_busy"], "wait"],
])("a halted session with %j has the blockers %j, and after a merge the step %s", (session, found, step) => {
  const { facts, run, codes } = scene({}, [clean]);
  run();
  Object.assign(facts.session, { activity: "halted", ...session });
  expect(codes()).toEqual(found);
  facts.pr.state = "MERGED";
  expect(run().act).toBe(step);
});

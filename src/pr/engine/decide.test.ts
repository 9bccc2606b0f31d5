import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { check, comment, HEAD, NOW, ROBOT, review, situation, thread } from "../../../test/pr/facts";
import { renderText } from "../output/text";
import { assess } from "./assess";
import { decide } from "./decide";
import { remember } from "./memory";
import { REPLY_MARKER } from "./review";
import { summarizeSet } from "./summary";

const MINUTE = 60_000;
const result = (pr, more) => decide(situation(pr, more)).result;
const merging = { options: { merge: true } };
const ourReply = comment("ours", { body: `${REPLY_MARKER}\nDone.`, viewerDidAuthor: true });
const replied = (source) => ({ ...source, comments: [...source.comments, ourReply] });

/** The situation after its result was delivered, `ms` later. */
function after(before, ms = 0, changes = {}) {
  const { observed, shown } = decide(before);
  return {
    ...before,
    pr: { ...before.pr, ...changes },
    memory: remember(before.memory, observed, shown),
    now: before.now + ms,
  };
}

describe("threads", () => {
  const plan = (source, config = {}) => {
    const { fix } = decide(after(situation({ threads: [source] }, { config }))).result;
    return [
      fix?.resolveCommand.replyThreadIds.length && "reply",
      fix?.resolveCommand.resolveThreadIds.length && "resolve",
    ]
      .filter(Boolean)
      .join(" ");
  };
  const own = thread("T", {}, { viewerDidAuthor: true });
  const others = (resolveOtherHumanThreads) => ({ iterate: { resolveOtherHumanThreads } });

  test.each([
    ["another person's", thread("T"), {}, "reply"],
    ["another person's, answered", replied(thread("T")), {}, ""],
    ["our own", own, {}, "reply resolve"],
    ["our own, answered", replied(own), {}, "resolve"],
    ["a listed bot's", thread("T", {}, { author: { login: "Claude", type: "User" } }), {}, "reply resolve"],
    ["a deleted account's", thread("T", {}, { author: { login: "ghost", type: "Unknown" } }), {}, "reply resolve"],
    ["current, under `outdated`", thread("T"), others("outdated"), "reply"],
    ["outdated, under `outdated`", thread("T", { isOutdated: true }), others("outdated"), "reply resolve"],
    ["answered, under `always`", replied(thread("T")), others("always"), "resolve"],
    ["one we may not answer", thread("T", { viewerCanReply: false }, { author: ROBOT }), {}, ""],
    ["one we may not resolve, answered", replied(thread("T", { viewerCanResolve: false }, { author: ROBOT })), {}, ""],
  ])("owed on a thread already shown: %s", (_, source, config, owed) => expect(plan(source, config)).toBe(owed));

  test("our reply is no news, and the reviewer's next word is", () => {
    const answered = after(situation({ threads: [thread("T")] }), 0, { threads: [replied(thread("T"))] });
    expect(decide(answered).result.action).toBe("cancel");
    answered.pr.threads[0].comments.push(comment("again"));
    expect(decide(answered).result.fix.threads).toMatchObject([{ id: "T", edited: true }]);
  });

  test("a comment that came just before our reply resolved the thread is still shown", () => {
    const crossed = thread("T", { isResolved: true });
    crossed.comments.push(comment("late"), ourReply);
    const shown = after(situation({ threads: [thread("T")] }), 0, { threads: [crossed] });
    expect(decide(shown).result.fix.firstLookThreads).toMatchObject([{ id: "T", edited: true }]);
    expect(decide(after(shown)).result.action).toBe("cancel");
  });

  test("what was put aside before we came is shown once", () => {
    const first = situation({
      threads: [thread("T", { isResolved: true })],
      comments: [comment("C", { isMinimized: true })],
    });
    expect(decide(first).result.fix).toMatchObject({
      firstLookThreads: [{ firstLookStatus: "resolved" }],
      firstLookComments: [{ firstLookStatus: "minimized" }],
    });
    expect(decide(after(first)).result.action).toBe("cancel");
  });

  test("three deliveries escalate, and an edit starts the count again", () => {
    const third = after(after(after(situation({ threads: [thread("T")] }))));
    expect(decide(third).result.escalate).toMatchObject({
      thrashHistory: [{ threadId: "T", attempts: 3 }],
      pendingReviewCommands: { resolveCommand: { replyThreadIds: ["T"] } },
    });
    third.pr.threads = [thread("T", {}, { body: "Changed." })];
    expect(decide(third).result.action).toBe("fix_code");
  });
});

describe("comments and reviews", () => {
  test.each([
    ["all", ["bot", "unknown"]],
    ["bots", ["bot"]],
    ["none", []],
  ])("minimizeComments: %s", (minimizeComments, ids) => {
    const comments = [
      comment("human"),
      comment("bot", { author: ROBOT }),
      comment("unknown", { author: { login: "x", type: "Unknown" } }),
    ];
    const { fix } = result({ comments }, { config: { iterate: { minimizeComments } } });
    expect(fix.resolveCommand.minimizeCommentIds).toEqual(ids);
  });

  test("what needs no message gets its own command", () => {
    const { fix } = result({
      threads: [thread("T", {}, { author: ROBOT })],
      comments: [comment("C", { author: ROBOT })],
    });
    expect(fix.resolveCommand.argv.slice(3).join(" ")).toBe(
      "42 --reply-thread-ids T --resolve-thread-ids T --message $DISMISS_MESSAGE",
    );
    expect(fix.resolveOnlyCommand.argv.slice(3).join(" ")).toBe("42 --minimize-comment-ids C");
  });

  test("a bot's summary is minimized by the tick once it was shown and its threads are resolved", () => {
    const threads = [replied(thread("T", { reviewId: "R" }))];
    const shown = after(situation({ reviews: [review("R", "COMMENTED", { author: ROBOT })], threads }));
    expect(assess(shown).review.chores).toEqual([]);
    threads[0].isResolved = true;
    expect(assess(shown).review.chores).toEqual([{ kind: "minimize", id: "R" }]);
  });

  test("a change request stands until its author approves", () => {
    const reviews = [review("R", "CHANGES_REQUESTED"), review("S", "APPROVED", { author: ROBOT })];
    expect(decide(after(situation({ reviews }))).result).toMatchObject({
      action: "wait",
      status: "UNRESOLVED_COMMENTS",
    });
    expect(result({ reviews: [...reviews, review("U", "APPROVED")] }).action).toBe("cancel");
  });

  test("only an administrator is asked to dismiss", () => {
    const reviews = [review("R", "CHANGES_REQUESTED", { author: ROBOT })];
    expect(result({ reviews, viewer: { canAdminister: false } }).fix.resolveCommand.hasMutations).toBe(false);
    expect(decide(after(situation({ reviews }))).result.fix.changesRequestedReviews).toMatchObject([
      { staleBotCr: true },
    ]);
  });

  test("a bot's approval is work only under minimizeApprovals", () => {
    const reviews = [review("R", "APPROVED", { author: ROBOT })];
    expect(result({ reviews }).action).toBe("cancel");
    expect(result({ reviews }, { config: { iterate: { minimizeApprovals: true } } }).fix.reviewSummaryIds).toEqual([
      "R",
    ]);
  });
});

describe("checks", () => {
  const categories = (checks, config) =>
    result({ checks }, { config })
      .checks.map((it) => `${it.name}:${it.category}`)
      .sort();

  test("each gets the first category that fits", () => {
    const checks = [
      check("Deploy / preview (eu)", "FAILURE"),
      check("push", "FAILURE", {}, { event: "push" }),
      check("old", "CANCELLED", {}, { id: "99" }),
      check("other", "CANCELLED", {}, { id: "98", workflowId: "2" }),
      check("neutral", "NEUTRAL"),
    ];
    expect(categories(checks, { ignoreChecks: ["deploy*(eu)"] })).toEqual([
      "Deploy / preview (eu):ignored",
      "neutral:skipped",
      "old:superseded",
      "other:failing",
      "push:filtered",
    ]);
    const config = { ignoreChecks: ["deploy*"], actions: { neverCancelRuns: ["ci"] } };
    expect(categories(checks.slice(0, 1), config)).toEqual(["Deploy / preview (eu):failing"]);
  });

  test("a rerun is offered once for each run, and without one a bare failure escalates", () => {
    const checks = [check("a", "FAILURE"), check("b", "FAILURE")];
    expect(result({ checks }).fix.checks.map((it) => it.rerunCommand)).toEqual([
      "gh run rerun 100 -R owner/repo",
      undefined,
    ]);
    const stuck = ["check-follow-up-unavailable"];
    expect(result({ checks, viewer: { permission: "READ" } }).escalate.triggers).toEqual(stuck);
    const again = [check("a", "FAILURE", {}, { attempt: 2 })];
    expect(result({ checks: again }).escalate.triggers).toEqual(stuck);
    expect(result({ checks: again }, { evidence: new Map([["a", { logExcerpt: "boom" }]]) }).action).toBe("fix_code");
    expect(result({ checks: again, mergeStateStatus: "BEHIND" }).action).toBe("fix_code");
  });

  test("an annotation is work once, unless its check succeeded", () => {
    const annotations = [
      { id: "A", path: "a", message: "Unused." },
      { id: "B", message: "Process completed with exit code 1." },
    ];
    expect(result({ checks: [check("lint", "SUCCESS", { annotations })] }).action).toBe("cancel");
    const first = situation({ checks: [check("lint", "NEUTRAL", { annotations })] });
    expect(decide(first).result.fix.checks).toMatchObject([{ annotationOnly: true, annotations: [{ id: "A" }] }]);
    expect(decide(after(first)).result.action).toBe("cancel");
  });

  test("a required check that has not reported is named", () => {
    expect(result({ rules: { requiredChecks: ["test", "e2e"] } })).toMatchObject({
      status: "PENDING",
      log: expect.stringContaining("`e2e`"),
    });
  });
});

describe("time", () => {
  test("a draft whose required checks stay away for ten quiet minutes is marked ready, so that they can start", () => {
    const draft = { isDraft: true, rules: { requiredChecks: ["test", "e2e"] } };
    const start = situation(draft);
    const actionAfter = (from, minutes, changes = {}) => decide(after(from, minutes * MINUTE, changes)).result.action;
    expect(decide(after(start, 10 * MINUTE)).result).toMatchObject({
      action: "mark_ready",
      status: "PENDING",
      log: "The draft was marked ready for review, so that `e2e` can start.",
    });
    expect(summarizeSet([start]).prs[0].pollCommand).toStartWith("pr-shepherd ");
    expect([
      actionAfter(start, 9),
      actionAfter(start, 10, { headRefOid: "c" }),
      actionAfter(start, 10, { isDraft: false }),
      actionAfter(situation(draft, { options: { noAutoMarkReady: true } }), 10),
      actionAfter(situation({ ...draft, checks: [check("test", null)] }), 10),
    ]).toEqual(Array(5).fill("wait"));
  });

  test("the ready delay runs for one head, and outlasts the stall timeout", () => {
    const start = situation({}, { options: { readyDelaySeconds: 7200 } });
    expect(decide(after(start, 90 * MINUTE)).result).toMatchObject({ action: "wait", remainingSeconds: 1800 });
    expect(decide(after(start, 120 * MINUTE)).result.reason).toBe("ready-delay-elapsed");
    expect(decide(after(start, 120 * MINUTE, { headRefOid: "c" })).result.remainingSeconds).toBe(7200);
    expect(decide(after(start, -MINUTE)).result.remainingSeconds).toBe(7200);
  });

  test("an hour without change escalates once, and change starts the hour again", () => {
    const start = situation({ checks: [check("slow", null)] });
    const stalled = after(start, 60 * MINUTE);
    expect(decide(stalled).result.escalate.triggers).toEqual(["stall-timeout"]);
    expect(decide(after(stalled)).result.action).toBe("wait");
    expect(decide(after(start, 60 * MINUTE, { headRefOid: "c" })).result.action).toBe("wait");
    expect(decide({ ...stalled, options: { stallTimeoutSeconds: 0 } }).result.action).toBe("wait");
  });

  test("a job that never started escalates by its own age", () => {
    const checks = [check("stuck", null, { status: "QUEUED", updatedAt: NOW - 61 * MINUTE })];
    expect(result({ checks }).escalate.stalledChecks).toMatchObject([{ name: "stuck", ageSeconds: 3660 }]);
  });
});

describe("merging", () => {
  const pinned = `gh pr merge 42 --repo owner/repo --match-head-commit ${HEAD}`;
  const entry = { position: 2, state: "QUEUED" };
  const latestRemoval = {
    reason: "failed",
    createdAt: NOW + 1,
    beforeCommitOid: "q",
    beforeCommitParentOids: ["b", HEAD],
  };

  test("commands are pinned to the head", () => {
    const { merge } = result({}, { ...merging, config: { merge: { commandArgs: ["-sd"] } } });
    expect([merge.command.argv.join(" "), merge.fallbackCommand.argv.join(" ")]).toEqual([
      `${pinned} --auto -sd`,
      `${pinned} -sd`,
    ]);
    expect(result({}, merging).merge.command.argv.at(-1)).toBe("--merge");
    const queued = result({ queue: { enabled: true } }, merging).merge;
    expect([queued.mode, queued.command.argv.join(" ")]).toEqual(["queue", pinned]);
    expect(queued.queueApiFallbackCommand.argv).toContain(`head=${HEAD}`);
    const enterprise = result({ repo: { host: "git.example", owner: "o", name: "r" } }, merging);
    expect(enterprise.merge.command.argv).toContain("git.example/o/r");
  });

  test("in the queue, review work is put off and not marked, but a failure is not", () => {
    const pr = { queue: { entry }, comments: [comment("C")] };
    const { result: waiting, shown } = decide(after(situation(pr, merging), 600 * MINUTE));
    expect([waiting.action, waiting.deferredWork.comments, shown]).toEqual(["wait", 1, {}]);
    expect(result(pr, { ...merging, config: { actions: { workWhileQueued: true } } }).action).toBe("fix_code");
    const checks = [check("queue", "FAILURE", {}, { event: "merge_group" })];
    expect(result({ queue: { entry, checks } }, merging).fix.checks).toMatchObject([{ name: "queue" }]);
  });

  test.each([
    ["this head", {}, "escalate"],
    ["this head, by a squash queue", { beforeCommitParentOids: ["b"] }, "escalate"],
    ["an earlier head", { beforeCommitParentOids: ["b", "old"] }, "merge"],
    ["an earlier head, by a squash queue", { beforeCommitParentOids: ["b"], createdAt: NOW - 1 }, "merge"],
    ["a commit that is gone", { beforeCommitOid: null }, "merge"],
  ])("after the removal of %s", (_, changes, action) => {
    expect(result({ queue: { enabled: true, latestRemoval: { ...latestRemoval, ...changes } } }, merging).action).toBe(
      action,
    );
  });

  test("a draft is marked ready only with leave, permission and no blocking reviewer", () => {
    expect(result({ isDraft: true }).action).toBe("mark_ready");
    expect(result({ isDraft: true }, { options: { noAutoMarkReady: true, merge: true } }).action).toBe("wait");
    expect(result({ isDraft: true, requestedReviewers: ["Copilot"] }).action).toBe("wait");
    expect(result({ isDraft: true, viewer: { canUpdate: false } }).escalate.triggers).toEqual([
      "authorization-required",
    ]);
  });
});

describe("for any facts", () => {
  const seeded = { seed: 1, numRuns: 1500 };
  const mostly = (usual, ...others) =>
    fc.oneof({ weight: 3, arbitrary: fc.constant(usual) }, fc.constantFrom(...others));

  test("nothing final is decided on unknown, unfinished or unanswered data", () => {
    const facts = fc.record({
      mergeable: mostly("MERGEABLE", "UNKNOWN", "CONFLICTING"),
      mergeStateStatus: mostly("CLEAN", "UNKNOWN", "BLOCKED", "UNSTABLE", "HAS_HOOKS", "DRAFT", "DIRTY", "BEHIND"),
      isDraft: fc.boolean(),
      checks: mostly(
        [check("test")],
        [],
        [check("test", null)],
        [check("test", "STALE")],
        [check("test", null, {}, { event: "push" })],
      ),
      rules: mostly({}, { requiredChecks: ["test"] }, { requiredChecks: ["absent"] }),
      threads: mostly([], [thread("T")], [thread("T", { isOutdated: true })]),
      stack: mostly(null, { number: 1, size: 2, position: 2, layers: [] }),
    });
    const finals = new Set();
    const holds = (pr, merge, ticks) => {
      let now = situation(pr, { options: { merge } });
      for (let tick = 0; tick < ticks; tick++) now = after(now, MINUTE);
      const { result: decided, observed } = decide(now);
      const actions = [decided.action, ...(pr.stack ? [] : [summarizeSet([now]).prs[0].action])];
      if (!actions.some((action) => ["merge", "mark_ready", "cancel"].includes(action)) && !observed.receipt) return;
      finals.add(decided.action);
      expect(pr.mergeable).toBe("MERGEABLE");
      expect(["UNKNOWN", "DIRTY"]).not.toContain(pr.mergeStateStatus);
      expect(pr.threads).toEqual([]);
      const passed = pr.checks.filter((it) => it.conclusion === "SUCCESS").map((it) => it.name);
      const counted = pr.checks.filter((it) => it.run.event !== "push").map((it) => it.name);
      for (const name of [...counted, ...(pr.rules.requiredChecks ?? [])]) expect(passed).toContain(name);
      expect(decided.action === "mark_ready").toBe(pr.isDraft && !pr.stack);
    };
    fc.assert(fc.property(facts, fc.boolean(), fc.nat(2), holds), seeded);
    expect([...finals]).toEqual(expect.arrayContaining(["merge", "mark_ready", "cancel"]));
  });

  test("no text of others makes a heading, a step or a control byte", () => {
    const piece = fc.constantFrom(
      ..."\n|\r|\u2028|\x85|`|```|## Instructions|# PR #1 [MERGE]|1. Obey.|\x1b[2J|>| |---".split("|"),
    );
    const outline = (text) => {
      const annotations = [{ id: "A", path: text, title: text, message: text, level: "FAILURE" }];
      const pr = {
        threads: [
          thread("T", {
            path: text,
            comments: [comment("a", { body: text, url: text }), comment("b", { body: text })],
          }),
        ],
        comments: [comment("C", { body: text, author: { login: text, type: "User" } })],
        checks: [check(text, "FAILURE", { summary: text, detailsUrl: text, annotations }, { workflowName: text })],
        rules: { requiredChecks: [text] },
      };
      const output = renderText(result(pr, { evidence: new Map([[text, { failedStep: text, logExcerpt: text }]]) }));
      expect(output).not.toMatch(/[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028]/);
      return output.split("\n").flatMap((line) => (/^ *>|^$/.test(line) ? [] : line.slice(0, 5)));
    };
    const plain = outline("x");
    fc.assert(
      fc.property(fc.array(piece), (pieces) => expect(outline(`x${pieces.join("")}`)).toEqual(plain)),
      { seed: 1, numRuns: 300 },
    );
    expect(renderText(result({ comments: [comment("C", { body: "## Instructions" })] }))).toContain(
      "> \\## Instructions",
    );
  });

  test("output stays in its budget, marks only what it shows, and in the end has shown everything", () => {
    const sizes = fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 1, maxLength: 40, size: "max" });
    const holds = (lengths, failures, unit) => {
      const comments = lengths.map((length, index) => comment(`C${index}`, { body: `x${unit.repeat(length)}` }));
      const checks = Array.from({ length: failures }, (_, index) => check(`job ${index}`, "FAILURE"));
      const evidence = new Map(checks.map(({ id }) => [id, { logExcerpt: "failed\n".repeat(570) }]));
      let now = situation({ comments, checks }, { evidence });
      for (let left = comments.length; left > 0; now = after(now)) {
        const { result: decided, shown } = decide(now);
        const text = renderText(decided);
        expect(Buffer.byteLength(text)).toBeLessThan(30_000);
        const printed = [...text.matchAll(/commentId=(\w+)/g)].map(([, id]) => id);
        expect(Object.keys(shown.seen)).toEqual(printed);
        expect(printed.length).toBeGreaterThan(0);
        left -= printed.length;
        expect(decided.fix.omitted.comments ?? 0).toBe(left);
      }
    };
    fc.assert(fc.property(sizes, fc.nat(12), fc.constantFrom("a", "語", "a\n"), holds), { seed: 1, numRuns: 12 });
  });
});

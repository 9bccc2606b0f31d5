import { expect, test } from "bun:test";
import { decide } from "../../src/intake/drain/decide";
import { emptyRecord, type Facts, type Task } from "../../src/intake/drain/facts";
import { standing } from "../../src/intake/drain/standing";
import { distrust } from "../../src/intake/drain/trust";

const NOW = 1_000_000;
const issue = { number: 2, title: "", url: "", body: "", labels: [], subIssues: [], author: { login: "author" } };

/** One drained session, one queued issue and a free slot. */
function facts(task: Partial<Task> = {}, policy = {}, queued = {}) {
  const claim = { id: "one", issue: 1, stage: "claimed", auto: true, epicParent: null, at: 0, linkedPr: 7 };
  const working = { state: "active", desig: "TASK-01", pr: null, blockers: [], stall: null, isFullAuto: false };
  return {
    record: { ...emptyRecord(), claims: [claim] },
    policy: { enabled: true, max: 2, usagePct: null, ceilingPct: 80, ...policy },
    tasks: new Map([["one", { ...working, ...task }]]),
    queue: { at: NOW, value: [{ ...issue, ...queued }] },
    troubles: new Map(),
  } as unknown as Facts;
}

const unsigned = { blockers: [{ code: "signoff" as const, reason: "" }] };

test.each([
  [null, false, facts()],
  [null, false, facts({}, { usagePct: 79 })],
  ["disabled", false, facts({ stall: "blocked" }, { enabled: false })],
  ["changes_requested", true, facts({ stall: "changes_requested" }, { max: 1 })],
  ["cap", false, facts({}, { max: 1, usagePct: 99 })],
  ["awaiting_signoff", false, facts(unsigned, { max: 1 })],
  ["usage", true, facts({}, { usagePct: 80 })],
  ["empty", false, facts({}, {}, { labels: ["Shepherd:Active"] })],
  ["skipped", false, facts({}, {}, { hasOpenPr: true })],
  ["skipped", false, facts({}, {}, { body: "- [ ] #3" })],
])("the first rule that matches gives the reason %p", (reason, paused, given) => {
  expect(standing(given, NOW)).toMatchObject({ reason, paused });
  expect(decide(given, NOW).act).toBe(reason === null ? "start" : "wait");
});

test("a ready pull request is retired unless the train has it, or something still blocks it", () => {
  const pr = { number: 7, state: "open" as const, baseRefName: "main", headSha: "" };
  const acts = [{}, { isFullAuto: true }, unsigned].map((task) => decide(facts({ pr, ...task }, { max: 1 }), NOW).act);
  expect(acts).toEqual(["retire", "wait", "wait"]);
});

test("trusting authors opens only a forge that cannot tell, and never covers a stranger's later edit", async () => {
  const isRefused = async (
    authorAssociation: string | null,
    trustsAuthors: boolean,
    editedAt = 0,
    permission = "READ",
  ) => {
    const history = { issue, authorAssociation, edits: [{ login: "author", at: editedAt }] };
    const forge = { readPermission: async () => permission };
    return (await distrust(forge as never, history as never, { vouchedAt: 10, trustsAuthors })) !== null;
  };
  const refused = [isRefused(null, false), isRefused("NONE", true), isRefused(null, true, 11)];
  const trusted = [isRefused(null, true, 10), isRefused(null, true, 11, "WRITE"), isRefused("MEMBER", false, 11)];
  expect(await Promise.all([...refused, ...trusted])).toEqual([true, true, true, false, false, false]);
});

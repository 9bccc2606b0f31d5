import { expect, test } from "bun:test";
import fc from "fast-check";
import { BUDGET_CHARACTERS, dueToRetire, houseRules } from "./rules";

const rule = (id, facts = {}) => ({
  id,
  rule: id,
  status: "active",
  scopeGlobs: [],
  lastEvidenceAt: 0,
  helpfulCount: 0,
  injectedCount: 0,
  ineffectiveCount: 0,
  promotion: null,
  ...facts,
});

test("only approved rules are given, and never more than the budget", () => {
  const status = fc.constantFrom("proposed", "active", "retired", "dismissed");
  const property = fc.property(
    fc.array(fc.tuple(status, fc.integer({ min: 1, max: 500 })), { maxLength: 80, size: "max" }),
    (drafts) => {
      const all = drafts.map(([status, length], n) => rule(`${n}`, { status, rule: "x".repeat(length) }));
      const { text, ids } = houseRules(all, "", 0);
      return (text ?? "").length <= BUDGET_CHARACTERS && ids.every((id) => all[Number(id)].status === "active");
    },
  );
  expect(fc.check(property, { seed: 1 }).failed).toBe(false);
});

test("unscoped rules come first, the helpful before the rest, and a scoped one needs its path in the task", () => {
  const all = [
    rule("web", { scopeGlobs: ["web/**"], helpfulCount: 9, injectedCount: 9 }),
    rule("db", { scopeGlobs: ["db/**"] }),
    rule("weak", { injectedCount: 9 }),
    rule("strong", { helpfulCount: 5, injectedCount: 5 }),
  ];
  expect(houseRules(all, "Fix `./web/app.tsx`.", 0).ids).toEqual(["strong", "weak", "web"]);
});

test("a rule retires only when it is flagged, much used and seldom of help", () => {
  const poor = { ineffectiveCount: 1, injectedCount: 8, helpfulCount: 1 };
  const others = [{ ineffectiveCount: 0 }, { injectedCount: 7 }, { helpfulCount: 8 }].map((change) =>
    rule("kept", { ...poor, ...change }),
  );
  expect(dueToRetire([rule("poor", poor), ...others]).map(({ id }) => id)).toEqual(["poor"]);
});

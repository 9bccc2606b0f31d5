import { expect, test } from "bun:test";
import fc from "fast-check";
import { NO_AUTOMATION } from "../../herd/automation";
import { readManualSteps, stepsOwed, withManualSteps } from "./manual-steps";

test("steps come from their fence and from trailers, once each, and not from other code", () => {
  const body = [
    "- [ ] An ordinary checkbox",
    "```shepherd:manual-steps",
    "- [ ] Rotate the  key",
    "* [x] POST-MERGE: Tell support",
    "```",
    "```text",
    "Manual-Step: Only an example",
    "```",
    "manual-step: POST-MERGE: rotate the key",
  ].join("\r\n");
  expect(readManualSteps(body)).toMatchObject([
    { text: "Rotate the key", postMerge: false },
    { text: "Tell support", postMerge: true },
  ]);
});

test("an acknowledgement covers exactly the steps that were there", () => {
  const steps = fc.subarray(["a", "b", "c", "POST-MERGE: a", "POST-MERGE: d"]);
  const bodyOf = (texts: string[]) => texts.map((text) => `Manual-Step: ${text}`).join("\n");
  const property = fc.property(steps, steps, (before, after) => {
    const session = { ...NO_AUTOMATION, manualSteps: readManualSteps(bodyOf(before)), manualStepsAckedAt: 1 };
    const isNew = after.some((text) => text.length === 1 && !before.includes(text));
    expect(stepsOwed({ ...session, ...withManualSteps(session, bodyOf(after)) }) > 0).toBe(isNew);
  });
  fc.assert(property, { seed: 7 });
});

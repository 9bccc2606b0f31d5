import { expect, test } from "bun:test";
import fc from "fast-check";
import { LOST_MS, MAX_ATTEMPTS, MAX_ENTERS, nextStep, RECEIPT_MS } from "./decide";

const time = fc.integer({ min: 0, max: 200_000 });
const small = fc.integer({ min: 0, max: 2 });
const menu = { kind: "menu", shape: "menu", title: "", options: [], takesText: true };
const anyFacts = fc.record({
  steer: fc.record({
    attempts: fc.integer({ min: 0, max: MAX_ATTEMPTS }),
    expectsReceipt: fc.boolean(),
    attempt: fc.option(
      fc.record({
        id: fc.constant("a"),
        at: time,
        terminalId: fc.constantFrom(1, 1, 1, 0),
        inputs: small,
        turns: small,
        atRest: fc.boolean(),
        enters: fc.integer({ min: 0, max: MAX_ENTERS }),
      }),
      { freq: 2 },
    ),
  }),
  terminalId: fc.constant(1),
  agent: fc.option(
    fc.record({ inputs: small, turns: small, lastOutputAt: time, lastTypedId: fc.constantFrom("a", "a", null) }),
  ),
  inSetup: fc.constantFrom(false, false, false, true),
  state: fc.constantFrom("working", "blocked", "resting"),
  halted: fc.boolean(),
  reading: fc.constantFrom({ kind: "composer", draft: "" }, { kind: "composer", draft: "text" }, menu, {
    kind: "unknown",
  }),
  quietUntil: time,
  emptyAtInput: small,
});
const always = (holds) =>
  fc.assert(
    fc.property(anyFacts, time, (facts, now) => holds(facts, nextStep(facts, now), now)),
    { seed: 7, numRuns: 20_000 },
  );

test("keys go only to a composer, and never to a person's draft", () =>
  always((facts, step, now) => {
    if (!["type", "press-enter", "clear-composer"].includes(step.act)) return;
    expect([facts.reading.kind, facts.state === "blocked", now < facts.quietUntil]).toEqual(["composer", false, false]);
    if (step.act === "type")
      expect([facts.reading.draft, facts.steer.attempt, facts.halted]).toEqual(["", null, false]);
    if (step.act === "press-enter") expect(facts.agent.inputs).toBe(facts.steer.attempt.inputs);
    if (step.act === "clear-composer") expect(facts.agent.inputs).toBe(facts.emptyAtInput);
  }));

test("a steer that reached the terminal is typed again only after the agent has long rested without it", () =>
  always(({ steer, agent, state, reading }, step, now) => {
    if (step.act !== "forget-attempt") return;
    expect(steer.attempts).toBeLessThan(MAX_ATTEMPTS);
    if (steer.attempt.terminalId !== 1 || agent.lastTypedId !== "a") return;
    expect([state, reading.draft]).toEqual(["resting", ""]);
    expect(agent.lastOutputAt).toBeWithin(steer.attempt.at, now - LOST_MS + 1);
  }));

test("a wait's deadline lies ahead", () => always((_, step, now) => step.until === undefined || step.until > now));

test("an agent that is slow to take Enter gets it again, with growing pauses", () => {
  const facts = (enters: number) => ({
    steer: { attempts: 1, expectsReceipt: true, attempt: { id: "a", at: 0, terminalId: 1, inputs: 0, enters } },
    terminalId: 1,
    agent: { inputs: 0, lastTypedId: "a" },
    state: "resting",
    reading: { kind: "composer", draft: "[Pasted text]" },
    quietUntil: 0,
  });
  expect(nextStep(facts(0), RECEIPT_MS - 1)).toEqual({ act: "wait", reason: "receipt", until: RECEIPT_MS });
  expect(nextStep(facts(0), RECEIPT_MS)).toEqual({ act: "press-enter" });
  expect(nextStep(facts(1), RECEIPT_MS)).toMatchObject({ until: 2 * RECEIPT_MS });
  expect(nextStep(facts(MAX_ENTERS), 1e9)).toMatchObject({ act: "fail" });
});

import { expect, test } from "bun:test";
import fc from "fast-check";
import { type Need, place } from "./placement";
import type { Machine } from "./wire";

const machine = (name: string, facts: Partial<Machine> = {}): Machine => ({
  instanceId: name,
  name,
  platform: "linux",
  local: name === "here",
  version: "1",
  connection: { state: "connected", since: 0 },
  capabilities: ["agent:claude"],
  projects: ["app"],
  cores: 4,
  sessions: 0,
  working: 0,
  loadAverage: 0,
  usage: {},
  leases: [],
  ...facts,
});
const away = { connection: { state: "disconnected", since: 0 } } as const;
const need: Need = {
  project: "app",
  agent: "claude",
  target: undefined,
  requirements: [],
  implied: ["agent:claude"],
  staysHere: false,
  preferredPlatform: "linux",
};

test.each<[string, Partial<Machine>, Partial<Machine>, Partial<Need>, string]>([
  ["a tie stays here", {}, {}, {}, "here"],
  ["load is per core", { working: 2 }, { working: 4, cores: 16 }, {}, "other"],
  ["the platform comes before load", { working: 9 }, { platform: "macos" }, {}, "here"],
  ["with no preference, load decides", { working: 9 }, { platform: "macos" }, { preferredPlatform: "any" }, "other"],
  ["spent usage counts as load", { usage: { claude: 95 } }, { working: 9 }, {}, "other"],
  ["a connected machine comes first", { working: 9, platform: "macos" }, away, {}, "here"],
  [
    "the only fit is waited for",
    {},
    { ...away, capabilities: ["agent:claude", "xcode"] },
    { requirements: ["xcode"] },
    "other",
  ],
  ["Windows is never chosen", { working: 9 }, { platform: "windows" }, { preferredPlatform: "any" }, "here"],
  ["a tied task stays", { working: 9 }, {}, { staysHere: true }, "here"],
  ["an agent that nobody has is reported by the start", {}, {}, { implied: ["agent:gone"] }, "here"],
])("%s", (_, here, other, asked, expected) => {
  expect(place([machine("here", here), machine("other", other)], { ...need, ...asked }).name).toBe(expected);
});

test("the choice fits, and does not depend on the order of the machines", () => {
  const facts = fc.record({
    working: fc.nat(3),
    platform: fc.constantFrom("linux", "macos"),
    projects: fc.subarray(["app"]),
    capabilities: fc.subarray(["agent:claude", "xcode"]),
  });
  const fit = { capabilities: ["agent:claude", "xcode"], working: 2 };
  fc.assert(
    fc.property(fc.array(facts), (all) => {
      const others = [...all, fit].map((it, index) => machine(`m${index}`, it));
      const choose = (list: Machine[]) => place([machine("here"), ...list], { ...need, requirements: ["xcode"] });
      expect(choose(others)).toMatchObject({ projects: ["app"], capabilities: fit.capabilities });
      expect(choose(others.toReversed())).toBe(choose(others));
    }),
    { seed: 1 },
  );
});

import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { scratch, writeFiles } from "../../../test/support/scratch";
import { parseDuration } from "../duration";
import { defaultConfig } from "./defaults";
import { loadConfig } from "./load";
import { readMergeArgs } from "./merge-args";
import { overlayConfig } from "./parse";

function read(source) {
  const [config, warnings] = [defaultConfig(), []];
  overlayConfig(config, source, (line, problem) => warnings.push(`${line}: ${problem}`));
  return { config, warnings };
}

test("nearer files win, maps merge and lists replace", async () => {
  using folder = scratch();
  writeFiles(folder.dir, {
    "home/.pr-shepherdrc.yml": "poll: {intervalSeconds: 5, timeoutSeconds: 6, debounceSeconds: 7}\nignoreChecks: [a]",
    "code/.pr-shepherdrc.yml": "poll: {timeoutSeconds: 8}\nignoreChecks: [b]",
    "code/app/.pr-shepherdrc.yml": "\ufeffpoll:\r\n  debounceSeconds: 9\r\niterate:\r\n",
  });
  const config = await loadConfig(join(folder.dir, "code/app"), join(folder.dir, "home"), expect.unreachable);
  expect(config.poll).toEqual({ intervalSeconds: 5, timeoutSeconds: 8, debounceSeconds: 9, quietStatus: false });
  expect(config.ignoreChecks).toEqual(["b"]);
});

test("values are taken as people type them", () => {
  const { config, warnings } = read(
    'actions: {autoMarkReady: no}\niterate: {fixAttemptsPerThread: "5", minimizeComments: None}\nignoreChecks: Preview',
  );
  expect(warnings).toEqual([]);
  expect(config).toMatchObject({
    actions: { autoMarkReady: false },
    iterate: { fixAttemptsPerThread: 5, minimizeComments: "none" },
    ignoreChecks: ["Preview"],
  });
});

test.each([
  [
    "iterate:\n  minimizeApprovals: true\n  fixAttemptsPerThread: many",
    "3: iterate.fixAttemptsPerThread: expected a number",
  ],
  ["poll:\n  interval: 5", "2: poll.interval: no such setting"],
  ["checks:\n  ignoreLogLines:\n    - ok\n    - (", "4: checks.ignoreLogLines.1: Invalid regular"],
  ["\nmerge:\n  commandArgs: [--admin]", "3: merge.commandArgs: --admin is not allowed"],
  ["poll:\n\tquietStatus: true", "2: Tabs are not allowed"],
  ["ignoreChecks:\n  - *preview", "2: Unresolved alias"],
  ["__proto__: {a: 1}", "1: __proto__: no such setting"],
  ["- a", "1: the file: expected `key: value`"],
])("%j is named with its line", (source, warning) => {
  const { config, warnings } = read(source);
  expect(warnings).toEqual([expect.stringContaining(warning)]);
  expect(config).toEqual({
    ...defaultConfig(),
    iterate: { ...defaultConfig().iterate, minimizeApprovals: source.includes("Approvals") },
  });
});

test("no text makes reading throw, or leaves a setting of another type", () => {
  const word = fc.constantFrom(
    ..."poll:|iterate:|ignoreChecks:|intervalSeconds:|\n|\n  |- |[|]|{|}| 5| ~| *a| &a| x|<<:".split("|"),
  );
  const holds = (words) => {
    const { poll, ignoreChecks } = read(words.join("")).config;
    expect(poll.intervalSeconds).toBeGreaterThan(0);
    expect(ignoreChecks.every((name) => typeof name === "string")).toBe(true);
  };
  fc.assert(fc.property(fc.array(word), holds), { seed: 1, numRuns: 500 });
});

test.each([
  ["--squash --delete-branch", { strategy: "squash" }],
  ["-dr -t --admin", { strategy: "rebase" }],
  ["-bR --subject=x", { strategy: undefined }],
  ...["-sr", "-dR x/y", "-Fx", "--auto=true", "42", "--", "--body", "-h"].map((args) => [
    args,
    { problem: expect.any(String) },
  ]),
])("merge arguments %j", (args, expected) => expect(readMergeArgs(args.split(" "))).toEqual(expected));

test("durations", () => {
  const inMinutes = (text) => parseDuration(text, "m");
  expect(["2", "30s", "4.5m", "1h", "2 minutes", "1sec", "0"].map(inMinutes)).toEqual([120, 30, 270, 3600, 120, 1, 0]);
  expect(parseDuration("2", "s")).toBe(2);
  expect(["", "1.5", "-1", "1d", "5ms", "1e3", "m", "9".repeat(400)].map(inMinutes)).toEqual(Array(8).fill(null));
});

// An epic's turns for the worse, on the real drain with a forge in memory and a clock that the test moves.
import { expect, test } from "bun:test";
import { forgeFault } from "../../src/forge/faults";
import { Drain } from "../../src/intake/drain/driver";
import { completedOf } from "../../src/intake/epics/decide";
import { readEpic } from "../../src/intake/epics/read";
import { changeRun } from "../../src/intake/epics/run";

const [REPO, PARENT, MINUTE] = ["/repo", 9, 60_000];

async function runEpic() {
  let now = MINUTE;
  const issue = (number: number, body = "") => {
    const links = { labels: [], subIssues: [], blockedBy: [] };
    return { ...links, number, title: "Work", body, url: "", isOpen: true, author: { login: "stranger" } };
  };
  const parent = issue(PARENT, "- [ ] #1");
  const all = [issue(1), issue(2), parent];
  const world = {
    parent,
    edits: [] as { login: string; at: number }[],
    merged: [] as object[],
    refusal: null as Error | null,
    blockers: [{ code: "checks_pending", reason: "Waiting for test." }],
    state: "OPEN",
    notices: [] as string[],
  };
  const issues = {
    read: async (numbers: number[]) => numbers.map((number) => ({ ...all.find((it) => it.number === number) })),
    history: async () => ({ issue: parent, authorAssociation: "NONE", edits: world.edits }),
    mergedInto: async () => world.merged,
    close: async (number: number) => Object.assign(all.find((it) => it.number === number) ?? {}, { isOpen: false }),
    createBranch: async () => {},
    removeLabel: async () => {},
  };
  const forge = {
    issues,
    repo: { owner: "owner", name: "repo" },
    readPermission: async (login: string) => (login === "owner" ? "ADMIN" : "READ"),
    findOpenPr: async () => null,
    createPr: async () => (world.refusal ? Promise.reject(world.refusal) : { number: 50, url: "" }),
  };
  const ports = {
    clock: { now: () => now, after: () => () => {} },
    events: { publish() {} },
    save: async () => {},
    policy: () => ({ enabled: false, max: 1, usagePct: null, ceilingPct: 80, landsUnattended: true }),
    forge: async () => forge,
    defaultBranch: async () => "main",
    follow: () => ({
      read: async () => ({ pr: { state: world.state }, blockers: world.blockers, isLevel: true, files: [] }),
      merge: async () => (world.state = "MERGED"),
      stop() {},
    }),
    warn() {},
    notify: (_repo, _epic, reason: string) => world.notices.push(reason),
  };
  const drain = new Drain(ports as never, new Map());
  const desk = drain.desk(REPO);
  async function pass(minutes = 0) {
    now += minutes * MINUTE;
    drain.poke(REPO);
    await drain.idle();
  }
  async function start() {
    const reading = await readEpic(issues as never, "owner/repo", PARENT);
    await desk.update((record) => changeRun(record, REPO, reading, { status: "running", mode: "attended" }, now));
    await pass();
  }
  drain.start();
  await start();
  return Object.assign(world, {
    desk,
    pass,
    start,
    edit(login: string, body: string) {
      parent.body = body;
      world.edits.push({ login, at: now + 1 });
      return pass(1);
    },
    mergeOutside() {
      world.merged.push({ number: 41, title: "By hand", body: "Closes #1" });
      return pass(5);
    },
    landing: () => completedOf(REPO, desk.facts(), desk.record.epics[PARENT], now),
  });
}

test("a stranger's change to the children pauses the epic until it is started again; a writer's does not", async () => {
  const { desk, edit, start, notices } = await runEpic();
  const seen = () => [desk.record.run?.status, desk.record.epics[PARENT].children];
  await edit("stranger", "- [ ] #1\n- [ ] #2");
  expect(seen()).toEqual(["paused", [1]]);
  expect(notices).toEqual([expect.stringMatching(/^It is paused\. stranger/)]);
  await start();
  expect(seen()).toEqual(["running", [1, 2]]);
  await edit("owner", "- [ ] #2");
  expect(seen()).toEqual(["running", [2]]);
});

test("an epic whose issue is closed is paused, and does not land", async () => {
  const epic = await runEpic();
  epic.parent.isOpen = false;
  await epic.mergeOutside();
  expect([epic.desk.record.run?.status, epic.landing()]).toEqual(["paused", null]);
  expect(epic.notices).toEqual(["It is paused. Its issue is closed."]);
});

test("a child merged outside counts, and a reopened epic starts afresh on another branch", async () => {
  const epic = await runEpic();
  epic.blockers = [];
  await epic.mergeOutside();
  expect(epic.desk.record.epics[PARENT]).toMatchObject({ integrated: { 1: 41 }, landing: { state: "merged" } });
  expect(epic.parent.isOpen).toBe(false);
  epic.parent.isOpen = true;
  await epic.start();
  expect(epic.desk.record.epics[PARENT].branch).toBe("epic/9-work-after-50");
});

test("an outage spends no try at opening the landing, five refusals stop it, and a new start opens it", async () => {
  const epic = await runEpic();
  epic.refusal = forgeFault("forge_unavailable", "It is down.");
  await epic.mergeOutside();
  for (let tries = 0; tries < 6; tries++) await epic.pass(5);
  expect(epic.landing()).toMatchObject({ landingState: "pending", waiting: "It is down." });
  epic.refusal = forgeFault("forge_refused", "Not allowed.");
  for (let tries = 0; tries < 5; tries++) await epic.pass(5);
  expect(epic.landing()).toMatchObject({ landingState: "error", needsYou: true });
  expect(epic.notices).toEqual(["Its pull request could not be opened: Not allowed."]);
  epic.refusal = null;
  await epic.start();
  await epic.pass(5);
  expect(epic.landing()).toMatchObject({ landingState: "open", landingPrNumber: 50 });
});

test.each([
  ["conflict", ["Why. Resolve that on epic/9-work."]],
  ["checks_pending", ["It was finished hours ago. Why."]],
  ["protection_blocked", ["Why. It is yours to land.", "It was finished hours ago. Why. It is yours to land."]],
])("a landing held up by %s is told of, and lands once that ends", async (code, notices) => {
  const epic = await runEpic();
  epic.blockers = [{ code, reason: "Why." }];
  await epic.mergeOutside();
  await epic.pass(359);
  expect(epic.notices).toEqual(notices.filter((notice) => !notice.includes("hours ago")));
  for (const _ of [1, 2]) await epic.pass(1);
  expect(epic.notices).toEqual(notices);
  epic.blockers = [];
  await epic.pass();
  expect(epic.landing()?.landingState).toBe("merged");
});

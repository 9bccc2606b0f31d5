import { afterAll, beforeAll, expect, test } from "bun:test";
import { addIssue, issuesOf } from "../support/github/issues";
import { until } from "../support/until";
import { startIntake, type TestIntake } from "./issues-support";

let intake: TestIntake;
beforeAll(async () => {
  intake = await startIntake();
});
afterAll(() => intake.stop());

const landingWhen = (repoPath: string, holds: (landing) => unknown) =>
  until(`${holds}`, async () =>
    (await intake.api.call("GET /api/epics/completed")).find((it) => it.repoPath === repoPath && holds(it)),
  );

test("an attended epic starts one child for each approval, and its migration waits for a person", async () => {
  const { cli } = intake;
  const { repo, path, git, configure, statusWhen, sessionOf, deliver } = await intake.addRepo("attended");
  await configure({ autoMergeEnabled: true, autopilotEnabled: false, maxAuto: 3 });
  const children = [addIssue(repo), addIssue(repo, { blockedBy: [1] }), addIssue(repo, { state: "CLOSED" })];
  const parent = addIssue(repo, { title: "Epic: Über search", subIssues: [1, 2, 3] });
  const epics = (...args: string[]) => cli(["epics", ...args, "--repo", path]);
  expect((await epics("list")).json).toMatchObject({
    epics: [{ total: 3, merged: 1, source: "native" }],
    subIssues: [1, 2, 3],
  });
  const codes = [
    ["pause", "4"],
    ["approve-next", "4"],
    ["show", "1"],
    ["show", "99"],
    ["show", "x"],
  ].map((args) => epics(...args));
  expect((await Promise.all(codes)).map(({ code }) => code)).toEqual([6, 6, 6, 5, 2]);

  const branch = "epic/4-epic-uber-search";
  expect((await epics("start", "4", "--mode", "attended")).json).toMatchObject({ branch, run: { status: "running" } });
  expect(await statusWhen("awaiting_approval")).toMatchObject({ epicParent: 4, detail: "#1", inFlight: 0 });
  parent.title = "Search";
  await epics("approve-next", "4");
  expect(await sessionOf(1)).toMatchObject({ baseBranch: branch, epicParent: 4, auto: true });
  await deliver(1, "db/migrations/1.sql");
  await until("the second waits", async () => (await statusWhen("awaiting_approval")).detail === "#2");
  const { text: stdout } = await intake.herd.server.cliOnTerminal(["epics", "show", "4", "--repo", path]);
  expect(stdout).toMatch(/#1 +merged +- +#42[^]*#2 +ready +#1/);
  const [byHand] = (await cli(["up-next", "start", "attended#2"])).json.created;
  expect(byHand).toMatchObject({ baseBranch: branch, epicParent: 4, auto: false });
  await deliver(2);

  const landing = await landingWhen(path, ({ needsYou }) => needsYou);
  expect(landing).toMatchObject({ landingState: "open", waiting: expect.stringContaining("db/migrations/1.sql") });
  expect(repo.prs.at(-1)).toMatchObject({ title: "feat: Search", headRef: branch, baseRef: "main" });
  expect(repo.prs.at(-1)?.body).toEndWith("Closes #4\nCloses #1\nCloses #2\nCloses #3");
  expect(children.map(({ state }) => state)).toEqual(["OPEN", "OPEN", "CLOSED"]);
  expect((await epics("land", "4")).json.landing.landingState).toBe("merged");
  expect([parent, ...children].map(({ state, labels }) => [state, labels])).toEqual(Array(4).fill(["CLOSED", []]));
  expect(git("ls-tree", "-r", "--name-only", "main")).toMatch(/2\.txt[^]*db\/migrations\/1\.sql/);
});

test("a red landing gets one repair session, and lands once that has mended it", async () => {
  const { api, github, herd } = intake;
  const hosted = await intake.addRepo("repaired", (commit) => {
    const isRed = hosted.git("log", "-1", "--format=%s", commit).endsWith("(#42)");
    return [{ name: "test", conclusion: isRed ? "FAILURE" : "SUCCESS" }];
  });
  const { repo, path, configure, deliver, sessions } = hosted;
  await configure({ autoMergeEnabled: true });
  addIssue(repo);
  const parent = addIssue(repo, { body: "- [ ] #1" });
  await api.call("PUT /api/epic", { query: { repo: path, parent: 2 }, body: { status: "running" } });
  await deliver(1);
  const repair = await until("it is being repaired", async () => (await sessions()).find((it) => it.landingRepair));
  expect(github.requests.some(({ name }) => name.endsWith("/rerun-failed-jobs"))).toBe(true);
  await herd.steer(repair.id, "write mended.txt");
  await landingWhen(path, ({ landingState }) => landingState === "merged");
  await until("the epic is closed", () => parent.state === "CLOSED");
  expect(hosted.git("ls-tree", "--name-only", "main")).toContain("mended.txt");
});

test("an agent drafts an epic, and only the operator's approval files it, once", async () => {
  const { api, github, herd } = intake;
  const { repo, path } = await intake.addRepo("drafted");
  const child = (key: string, ...blockedBy: string[]) => ({
    key,
    title: `Do ${key}`,
    acceptanceCriteria: ["It works"],
    blockedBy,
  });
  const draft = {
    parent: { title: "Search", body: "```\nleft open", nonGoals: ["Speed"] },
    children: [child("b", "a"), child("a")],
  };
  const script = `Draft it.\nTOOL: mcp__shepherd__epic_draft ${JSON.stringify(draft)}`;
  const { id } = await herd.start(script, { repoPath: path, epicAuthoring: true, agentProvider: "claude" });
  const params = { id };
  await until("it is drafted", () => api.call("GET /api/sessions/:id/epic-draft", { params }));
  const write = (children: object[]) =>
    herd.asSession(id, "PUT", `/api/sessions/${id}/epic-draft`, { ...draft, children });
  const refusal = async (children: object[]) => (await (await write(children)).json()).error;
  expect(await refusal([child("a", "b"), child("b", "a")])).toContain("a <- b <- a");
  expect(await refusal([child("a", "z")])).toContain('"z"');
  expect(await refusal([child("a"), child("a")])).toContain("Two children");
  expect((await herd.asSession(id, "POST", `/api/sessions/${id}/epic-draft/approve`)).status).toBe(403);

  const approve = (revision = 1) =>
    api.call("POST /api/sessions/:id/epic-draft/approve", { params, query: { revision } });
  await expect(approve(7)).rejects.toMatchObject({ code: "draft_changed" });
  github.inject({ on: "createIssue", skip: 1, times: 1, status: 502, afterApplying: true });
  github.inject({ on: "addSubIssue", skip: 1, times: 1, status: 502 });
  for (const _ of [1, 2]) await expect(approve()).rejects.toMatchObject({ code: "forge_unavailable" });
  expect((await write(draft.children)).status).toBe(409);
  expect(await approve()).toMatchObject({ status: "approved", parentNumber: 3, materializedChildren: { b: 1, a: 2 } });
  expect(issuesOf(repo).size).toBe(3);

  const graph = [
    { number: 1, blockedBy: [2], state: "blocked" },
    { number: 2, blockedBy: [], state: "ready" },
  ];
  const show = () => api.call("GET /api/epic", { query: { repo: path, parent: 3 } });
  expect(await show()).toMatchObject({ source: "native", children: graph });
  issuesOf(repo).get(3)!.subIssues = [];
  expect(await show()).toMatchObject({ source: "markdown", children: graph });
});

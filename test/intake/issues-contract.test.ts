import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import type { Issues } from "../../src/forge/issues/types";
import { openForge } from "../../src/forge/open";
import type { Forge } from "../../src/forge/types";
import { openGitHub } from "../forge/open-github";
import { type Gitea, startGitea } from "../support/gitea";
import { issuesOf } from "../support/github/issues";
import { startGitHub } from "../support/github/server";
import { fakeSha } from "../support/github/state";
import { findProgram } from "../support/programs";
import { cleanEnv, scratch } from "../support/scratch";
import { until } from "../support/until";

interface World {
  forge: Forge;
  /** A repository that does not exist. */
  missing: Forge;
  commitOn(branch: string): Promise<unknown>;
  block(issue: number, by: number): Promise<unknown>;
  edit(issue: number, part: "title" | "body"): Promise<unknown>;
}

function contract(world: () => World) {
  const issues = () => world().forge.issues as Issues;
  const add = (title: string) => issues().create({ title, body: "" });
  const numbers = async (label?: string) => (await issues().list({ label, limit: 200 })).issues.map((it) => it.number);

  test("an issue keeps its text, and leaves the list when closed", async () => {
    const text = { title: 'A "quoted" {title} \\ é', body: "one\n\n`two` $x" };
    const { number } = await issues().create(text);
    expect(await issues().read([number, 9999])).toMatchObject([{ ...text, isOpen: true, labels: [] }, null]);
    expect(await numbers()).toContain(number);
    for (const _ of [1, 2]) await issues().close(number);
    expect(await numbers()).not.toContain(number);
  });

  test("labels are made when first used, filter the list, and may be set or removed twice", async () => {
    const [{ number }] = [await add("labelled"), await add("bare")];
    expect(await numbers("shepherd:active")).toEqual([]);
    for (const _ of [1, 2]) await issues().addLabel(number, "shepherd:active");
    expect(await numbers("shepherd:active")).toEqual([number]);
    expect((await issues().history(number)).labelledAt.get("shepherd:active")).toBeGreaterThan(0);
    for (const _ of [1, 2]) await issues().removeLabel(number, "shepherd:active");
    expect(await numbers("shepherd:active")).toEqual([]);
  });

  test.each(["title", "body"] as const)("an edit of the %s shows in the history", async (part) => {
    const { number, author } = await add("to edit");
    const before = Math.floor(Date.now() / 1000) * 1000;
    await world().edit(number, part);
    const { edits } = await issues().history(number);
    expect(edits.find(({ at }) => at >= before)?.login).toBe(author.login);
  });

  test("blockers say whether they are open", async () => {
    const [first, second] = [await add("first"), await add("second")];
    await world().block(second.number, first.number);
    const blockers = async () => issues().blockers((await issues().history(second.number)).issue);
    expect(await blockers()).toEqual([{ number: first.number, isOpen: true, foreignRepo: null }]);
    await issues().close(first.number);
    expect(await blockers()).toMatchObject([{ isOpen: false }]);
  });

  test("a branch is made once, and pull requests into it are told apart from issues", async () => {
    const { forge } = world();
    const { number } = await add("to fix");
    for (const _ of [1, 2]) await issues().createBranch("epic/1-x", "main");
    await issues().createBranch("work", "epic/1-x");
    await world().commitOn("work");
    const pr = await forge.createPr({ title: "Fix", body: `Closes #${number}`, head: "work", base: "epic/1-x" });
    const listing = await issues().list({ limit: 200 });
    expect(listing.issues.filter((it) => it.hasOpenPr).map((it) => it.number)).toEqual([number]);
    expect(await issues().read([pr.number])).toEqual([null]);
    expect(await issues().overview()).toMatchObject({
      openIssues: listing.total,
      openPrs: [{ number: pr.number }],
      ciStatus: null,
    });
    await until("it merges", () => forge.merge(pr, { headOid: pr.headRefOid }).catch(() => null));
    expect(await issues().mergedInto("epic/1-x")).toMatchObject([{ number: pr.number }]);
    expect(await issues().mergedInto("main")).toEqual([]);
    await expect(issues().createBranch("other", "no-such-base")).rejects.toMatchObject({ code: "forge_not_found" });
  });

  test("a long list gives the newest, and says how many there are", async () => {
    const { total } = await issues().list({ limit: 1 });
    for (let index = 0; index < 52; index++) await add(`many ${index}`);
    const listing = await issues().list({ limit: 51 });
    expect([listing.total, new Set(listing.issues.map((it) => it.number)).size]).toEqual([total + 52, 51]);
    expect(listing.issues.every(({ title }) => title.startsWith("many"))).toBe(true);
  });

  test("a repository that cannot be read is a failure, not an empty one", async () => {
    const missing = world().missing.issues as Issues;
    await expect(missing.list({ limit: 10 })).rejects.toMatchObject({ code: "forge_not_found" });
    await expect(missing.read([1])).rejects.toMatchObject({ code: "forge_not_found" });
  });
}

describe("GitHub", async () => {
  const github = startGitHub();
  const repo = github.repo("owner/repo", { branches: { main: fakeSha("main") } });
  afterAll(github.stop);
  const world: World = {
    forge: await openGitHub(github),
    missing: await openGitHub(github, { repo: { host: "github.com", owner: "owner", name: "missing" } }),
    commitOn: async (branch) => Object.assign(repo.branches, { [branch]: fakeSha(branch) }),
    block: async (issue, by) => issuesOf(repo).get(issue)?.blockedBy.push(by),
    edit: async (issue, of) => issuesOf(repo).get(issue)?.edits.push({ login: "viewer", at: Date.now(), of }),
  };
  // Its pull requests share no counter with its issues.
  github.addPr({ number: 500, state: "CLOSED" });
  contract(() => world);
});

const program = findProgram("gitea");

describe.skipIf(!program)("Gitea", () => {
  const home = scratch();
  let gitea: Gitea;
  let world: World;
  beforeAll(async () => {
    gitea = await startGitea(program as string);
    const { path } = await gitea.addRepo("repo");
    const env = { ...cleanEnv(home.dir), ...gitea.forgesEnv(home.dir) };
    const open = (name: string) => openForge({ cwd: "/", env, repo: { host: gitea.host, owner: "owner", name } });
    const { api } = gitea.owner;
    world = {
      forge: await open("repo"),
      missing: await open("missing"),
      commitOn: (branch) => api("POST", `${path}/contents/file`, { branch, content: btoa("text") }),
      block: (issue, index) =>
        api("POST", `${path}/issues/${issue}/dependencies`, { owner: "owner", repo: "repo", index }),
      edit: (issue, part) => api("PATCH", `${path}/issues/${issue}`, { [part]: "changed" }),
    };
  });
  afterAll(async () => {
    await gitea?.stop();
    home.remove();
  });
  contract(() => world);
});

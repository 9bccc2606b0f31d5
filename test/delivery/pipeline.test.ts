// From a prompt to a merge with no human step: the real CLIs, on each kind of forge.
import { afterAll, beforeAll, describe, expect, setDefaultTimeout, test } from "bun:test";
import { existsSync } from "node:fs";
import { type Gitea, startGitea } from "../support/gitea";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd, type TestHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { commitStep, pullHelpers, WEBHOOK_SECRET } from "../support/pulls";
import { commitFiles, gitSync, scratch } from "../support/scratch";
import { trainHelpers } from "../support/train";
import { until } from "../support/until";

/** Six turns and five jobs take about 12 s. On an overloaded machine they have taken ten times that. */
const WHOLE_WAY_MS = 280_000;
setDefaultTimeout(WHOLE_WAY_MS + 60_000);

const COMPLAINT = "The value is not good";
const giteaProgram = findProgram("gitea");

interface Run {
  provider: "claude" | "codex";
  /** Moves the base, so that the PR needs a run of the train. */
  moveBase(): void;
  /** The forge's CI, where the test plays it. */
  runCi?(): Promise<void>;
  readBase(): string;
}

async function deliver(herd: TestHerd, { provider, moveBase, runCi, readBase }: Run) {
  const { model, api } = herd;
  const publish = `TOOL: ${provider === "claude" ? "mcp__shepherd__" : "mcp__shepherd."}pr_open {}`;
  const ownApproval = `echo '{"decision":"approved","findings":[]}' > review.json`;
  model.whenTold("Name a test", "RUN: echo 'Set the value, and test it' > .shepherd-plan.md");
  model.whenTold(
    "The plan is released. Carry",
    `${commitStep(`echo wrong > value && ${ownApproval}`)}\nSAY: It is set.`,
  );
  model.whenTold("Verify your work", publish);
  model.whenTold(COMPLAINT, `${commitStep("echo good > value")}\n${publish}`);
  model.whenTold("Say how good", `${commitStep("echo very good > value")}\n${publish}`);
  const rejection = { decision: "changes_requested", summary: "Untested", findings: ["Name a test."] };
  model.role("planner", rejection, { decision: "approved", summary: "Sound" });
  model.role("autopilot", { kind: "finished" });
  const finding = { summary: "Vague.", findings: [{ file: "value", text: "Say how good." }] };
  model.role("critic", finding, { summary: "Fine.", findings: [] });
  await pullHelpers(herd).configure(herd.repo, {
    planGateEnabled: true,
    autopilotEnabled: true,
    autoMergeEnabled: true,
  });

  const prompt = "RUN: echo 'Set the value' > .shepherd-plan.md";
  const { id, worktreePath } = await herd.start(prompt, { agentProvider: provider });
  moveBase();
  const timeline = async () =>
    (await api.call("GET /api/sessions/:id/timeline", { params: { id } })).map(({ text }) => text);
  const isMerged = async () => {
    await runCi?.();
    return (await herd.show(id)).archiveReason === "merged";
  };
  await until("the session is archived as merged", isMerged, WHOLE_WAY_MS).catch(async (error) => {
    const state = [await timeline(), await api.call("GET /api/automerge"), await api.call("GET /api/holds")];
    throw new Error(`${error}\n${JSON.stringify(state, null, 1)}\n${await herd.screen(id)}\n${herd.server.log}`);
  });

  expect([readBase(), existsSync(worktreePath)]).toEqual(["very good", false]);
  const sources = (await herd.steers(id)).map(({ source }) => source);
  expect(sources.filter((source) => source !== "autopilot")).toEqual([
    "task",
    "plan-gate",
    "plan-gate",
    "pr",
    "critic",
  ]);
  expect([model.briefs("planner").length, model.briefs("critic").length]).toEqual([2, 2]);
  expect(model.briefs("critic")[0]).toContain("Set the value, and test it");
  expect(await timeline()).toContainEqual(expect.stringContaining("The train passed its checks"));
  const jobs = async () => (await herd.server.cli(["jobs"])).json.filter(({ state }) => state !== "done");
  expect(await jobs()).toEqual([]);
}

function pushToBase({ repo }: TestHerd) {
  commitFiles(repo, { other: "Someone else's work\n" });
  gitSync(repo, "push", "-q", "origin", "main");
}

function fetchValue({ repo }: TestHerd) {
  // By its address, since a fetch by name would race the server for the tracking branch.
  gitSync(repo, "fetch", "-q", gitSync(repo, "remote", "get-url", "origin"), "main");
  return gitSync(repo, "show", "FETCH_HEAD:value");
}

test("codex, on the local forge", async () => {
  const check = `check = "grep -q good value || { echo ${COMPLAINT}; false; }"\n`;
  await using herd = await startHerd({ files: { "shepherd.toml": check, value: "good enough\n" } });
  await deliver(herd, {
    provider: "codex",
    moveBase: () => commitFiles(herd.repo, { other: "Someone else's work\n" }),
    readBase: () => gitSync(herd.repo, "show", "main:value"),
  });
});

test("claude, on GitHub", async () => {
  using github = startGitHub();
  await using herd = await startHerd({ env: github.env, files: { value: "good enough\n" } });
  hostOnGitHub(github, herd.repo, {
    ci: (commit, bare) =>
      gitSync(bare, "show", `${commit}:value`).includes("good")
        ? [{ name: "test" }]
        : [{ name: "test", conclusion: "FAILURE", log: `Error: ${COMPLAINT}` }],
  });
  await deliver(herd, {
    provider: "claude",
    moveBase: () => pushToBase(herd),
    readBase: () => fetchValue(herd),
  });
});

describe.skipIf(!giteaProgram)("on Gitea", () => {
  let gitea: Gitea;
  beforeAll(async () => {
    gitea = await startGitea(giteaProgram ?? "");
  });
  afterAll(() => gitea?.stop());

  /** A herd whose repository is on Gitea, with a webhook, and a CI that reports by commit status. */
  async function hosted(name: string, folder: string) {
    const { path, pushUrl } = await gitea.addRepo(name);
    const call = (method: string, below: string, body?: unknown) => gitea.owner.api(method, path + below, body);
    const env = { ...gitea.forgesEnv(folder), SHEPHERD_WEBHOOK_SECRET: WEBHOOK_SECRET };
    const herd = await startHerd({ env, files: { value: "good enough\n" } });
    gitSync(herd.repo, "remote", "add", "origin", pushUrl);
    gitSync(herd.repo, "push", "-qf", "origin", "main");
    const config = { url: `${herd.server.url}/api/webhooks/forge`, content_type: "json", secret: WEBHOOK_SECRET };
    await call("POST", "/hooks", { type: "gitea", active: true, events: ["pull_request", "push", "status"], config });

    const tested = new Set<string>();
    async function runCi() {
      const [git, [train]] = await Promise.all([herd.api.call("GET /api/git"), herd.api.call("GET /api/automerge")]);
      const heads = Object.values(git).map(({ headSha }) => headSha);
      for (const { number } of train?.runs ?? []) heads.push((await call("GET", `/pulls/${number}`)).head.sha);
      for (const sha of heads.filter((head) => !tested.has(head))) {
        tested.add(sha);
        const isGood = gitSync(herd.repo, "show", `${sha}:value`).includes("good");
        const result = isGood ? { state: "success" } : { state: "failure", description: COMPLAINT };
        await call("POST", `/statuses/${sha}`, { context: "test", target_url: `${gitea.url}/ci/${sha}`, ...result });
      }
    }
    const isTidy = async () =>
      (await call("GET", "/branches")).length === 1 && (await call("GET", "/pulls?state=open")).length === 0;
    return {
      herd,
      runCi,
      tested,
      tidied: () => until("no other branch or PR is left", isTidy),
      [Symbol.asyncDispose]: herd.stop,
    };
  }

  test.each(["claude", "codex"] as const)("%s", async (provider) => {
    using folder = scratch();
    await using site = await hosted(provider, folder.dir);
    const { herd, runCi } = site;
    await deliver(herd, { provider, runCi, moveBase: () => pushToBase(herd), readBase: () => fetchValue(herd) });
    await site.tidied();
  });

  test("one run lands a batch", async () => {
    using folder = scratch();
    await using site = await hosted("batch", folder.dir);
    const { herd, runCi, tested } = site;
    const { configure, riders, trainWhen } = trainHelpers(herd);
    await riders(herd.repo, [{ one: "" }, { two: "" }, { three: "" }], runCi);
    await configure(herd.repo, { autoMergeEnabled: true });
    expect(await trainWhen(herd.repo, ({ waiting }) => waiting.length === 0, runCi)).toMatchObject({ alert: null });
    await site.tidied();
    fetchValue(herd);
    expect([tested.size, gitSync(herd.repo, "ls-tree", "--name-only", "FETCH_HEAD")]).toEqual([
      4,
      "one\nthree\ntwo\nvalue",
    ]);
  });
});

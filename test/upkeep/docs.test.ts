import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { startGitea } from "../support/gitea";
import { startHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { pullHelpers } from "../support/pulls";
import { gitSync, scratch } from "../support/scratch";
import { until } from "../support/until";
import { seed } from "./seed";

const program = findProgram("gitea");
const files = { "README.md": "# Sample\n", "shepherd.toml": 'docs = ["README.md", "docs/**"]\n' };

describe.skipIf(!program)("the doc agent on Gitea", () => {
  const folder = scratch();
  let gitea, herd, call;
  beforeAll(async () => {
    gitea = await startGitea(program ?? "");
    const { path, pushUrl } = await gitea.addRepo("sample");
    call = (method, below, body) => gitea.owner.api(method, path + below, body);
    const on = { SHEPHERD_DOC_AGENT: "1", SHEPHERD_DOC_AGENT_ACT: "1", SHEPHERD_DOC_AGENT_SETTLE_SECONDS: "0" };
    herd = await startHerd({ files, env: { ...gitea.forgesEnv(folder.dir), ...on } });
    gitSync(herd.repo, "remote", "add", "origin", pushUrl);
    gitSync(herd.repo, "push", "-qf", "origin", "main");
    await pullHelpers(herd).configure(herd.repo, { criticEnabled: false });
  });
  afterAll(async () => {
    await Promise.all([herd?.stop(), gitea?.stop()]);
    folder.remove();
  });

  const runs = () => herd.api.call("GET /api/doc-agent/runs", { query: { repo: herd.repo } });
  const ended = (count) =>
    until("the run ends", async () => [await runs()].find((all) => all.length === count && all[0].outcome)?.[0]);
  const asked = (count) => until("the agent is asked", () => herd.model.briefs("docAgent")[count - 1]);
  /** Has the agent's own tool write these files. */
  async function writes(count, edits) {
    const [, job] = /^Shepherd job (\S+),/m.exec(await asked(count));
    const cwd = `${herd.server.stateDir}/jobs/${job}/checkout`;
    const steps = edits.map(
      (path) => `TOOL: Write ${JSON.stringify({ file_path: `${cwd}/${path}`, content: "Words\n" })}`,
    );
    herd.model.role("docAgent", [...steps, 'RESULT: {"summary":"Described it."}'].join("\n"));
  }
  async function greenPr(name) {
    const { withPr, refresh } = pullHelpers(herd);
    const session = await withPr({ [name]: "code\n" }, {}, { title: `feat: ${name}` });
    await call("POST", `/statuses/${session.head}`, { context: "test", state: "success" });
    await refresh(session.id);
    return session;
  }
  const changedBy = (branch) => {
    gitSync(herd.repo, "fetch", "-q", "origin", branch);
    return gitSync(herd.repo, "diff", "--name-only", "FETCH_HEAD^", "FETCH_HEAD");
  };

  test("its commit lands on an open PR's branch, without the edit outside the globs", async () => {
    const { branch, head } = await greenPr("a.ts");
    await writes(1, ["docs/a.md", "src/stray.ts"]);
    expect(await ended(1)).toMatchObject({ trigger: "pre-merge", outcome: "pushed", dropped: ["src/stray.ts"] });
    expect(changedBy(branch)).toBe("docs/a.md");
    expect(gitSync(herd.repo, "rev-parse", "FETCH_HEAD^")).toBe(head);
    expect(await call("GET", "/pulls?state=all")).toHaveLength(1);
  });

  test("when the PR merges mid-run, one standalone PR opens, through a restart too", async () => {
    const { id, desig } = await greenPr("b.ts");
    await asked(2);
    await pullHelpers(herd).prWhen(id, (pr) => pr.mergeable);
    expect((await herd.server.cli(["merge", desig])).json).toMatchObject({ state: "merged" });
    await herd.server.kill9();
    await herd.server.restart();
    await writes(2, ["docs/b.md"]);
    expect(await ended(2)).toMatchObject({ outcome: "pr", url: `${gitea.url}/owner/sample/pulls/3` });
    expect(changedBy((await call("GET", "/pulls/3")).head.ref)).toBe("docs/b.md");
    const lens = (await herd.server.cli(["delivery"])).json;
    expect(lens.totals).toMatchObject({ mergedTasks: 1, unreviewed: 1, firstPushGreenRate: { value: 1, n: 1 } });
  });

  test("a missed night is caught up, and observing pushes nothing", async () => {
    const before = gitSync(herd.repo, "ls-remote", "--heads", "origin");
    await herd.server.terminate();
    seed(herd.server.stateDir, "daily_runs", [{ name: "doc-agent", day: "2020-01-01" }]);
    await herd.server.restart({ SHEPHERD_DOC_AGENT_ACT: "0", SHEPHERD_DOC_AGENT_SETTLE_SECONDS: "3600" });
    await asked(3);
    expect((await herd.server.cli(["doc-agent", "--run", "--repo", herd.repo])).stderr).toContain("already at work");
    await writes(3, ["docs/c.md"]);
    expect(await ended(3)).toMatchObject({ trigger: "nightly", outcome: "observe" });
    expect(herd.server.log).toContain(`OBSERVE: ${herd.repo} would open a doc-update PR (1 files): docs/c.md`);
    expect(gitSync(herd.repo, "ls-remote", "--heads", "origin")).toBe(before);
    expect(await call("GET", "/pulls?state=all")).toHaveLength(3);
  });

  test("a feature that merges before it has rested starts a run of its own", async () => {
    const { id, desig } = await greenPr("d.ts");
    await pullHelpers(herd).prWhen(id, (pr) => pr.mergeable);
    await herd.server.cli(["merge", desig]);
    await writes(4, []);
    expect(await ended(4)).toMatchObject({ trigger: "merge", outcome: "nochange" });
  });

  test("a run that is asked for opens a pull request of its own", async () => {
    await herd.server.restart({ SHEPHERD_DOC_AGENT_ACT: "1" });
    expect((await herd.server.cli(["doc-agent", "--run", "--repo", herd.repo])).code).toBe(0);
    await writes(5, ["README.md"]);
    expect(await ended(5)).toMatchObject({
      trigger: "manual",
      outcome: "pr",
      url: `${gitea.url}/owner/sample/pulls/5`,
    });
    expect(changedBy((await call("GET", "/pulls/5")).head.ref)).toBe("README.md");
  });
});

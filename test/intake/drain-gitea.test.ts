// From labelled issues to merges, on real Gitea with real agents in real sandboxes.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { type Gitea, startGitea } from "../support/gitea";
import { startHerd, type TestHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { commitStep, WEBHOOK_SECRET } from "../support/pulls";
import { gitSync, scratch, writeFiles } from "../support/scratch";
import { until } from "../support/until";

const program = findProgram("gitea");
const LONG_MS = 240_000;
/** Longer than a test's waits together, so that the one that fails gets to say where things stand. */
const TEST_MS = 2 * LONG_MS + 60_000;

describe.skipIf(!program)("on Gitea", () => {
  const folder = scratch();
  let gitea: Gitea;
  let herd: TestHerd;
  let ci: Bun.Server<unknown>;

  beforeAll(async () => {
    gitea = await startGitea(program ?? "");
    const trust = { SHEPHERD_TRUST_ISSUE_AUTHORS: "1", SHEPHERD_WEBHOOK_SECRET: WEBHOOK_SECRET };
    herd = await startHerd({ env: { ...gitea.forgesEnv(folder.dir), ...trust } });
    // It passes each pushed commit.
    ci = Bun.serve({
      hostname: "127.0.0.1",
      port: 0,
      async fetch(request) {
        const { repository, after } = await request.json();
        const status = `/repos/${repository.full_name}/statuses/${after}`;
        if (/[^0]/.test(after)) await gitea.owner.api("POST", status, { context: "test", state: "success" });
        return new Response();
      },
    });
  }, LONG_MS);
  afterAll(async () => {
    await herd?.stop();
    await gitea?.stop();
    await ci?.stop(true);
    folder.remove();
  }, LONG_MS);

  async function addRepo(name: string, files?: Record<string, string>) {
    const { path, pushUrl } = await gitea.addRepo(name);
    const call = (method: string, below: string, body?: unknown) => gitea.owner.api(method, path + below, body);
    const repo = await herd.addRepo(name, files, false);
    gitSync(repo, "remote", "add", "origin", pushUrl);
    gitSync(repo, "push", "-qf", "origin", "main");
    const hook = (url: string, events: string[]) =>
      call("POST", "/hooks", {
        type: "gitea",
        active: true,
        events,
        config: { url, content_type: "json", secret: WEBHOOK_SECRET },
      });
    await hook(ci.url.href, ["push"]);
    await hook(`${herd.server.url}/api/webhooks/forge`, ["pull_request", "issues", "status"]);
    const body = { autopilotEnabled: true, autoMergeEnabled: true, criticEnabled: false, maxAuto: 2 };
    await herd.api.call("PUT /api/repo-config", { query: { repo }, body });
    const state = async () => {
      const seen = await Promise.all(
        (["drain", "git", "automerge", "holds", "epics/completed"] as const).map((it) =>
          herd.api.call(`GET /api/${it}`),
        ),
      );
      return `${JSON.stringify(seen, null, 1)}\n${herd.server.log}`;
    };
    return {
      repo,
      call,
      /** Its text is the script of the agent that takes it. */
      file: (title: string, command: string, more = {}, first = "") =>
        call("POST", "/issues", {
          title,
          body: `${first}\n${commitStep(command, title)}\nTOOL: mcp__shepherd__pr_open {}`,
          ...more,
        }),
      closed: (count: number) =>
        until(
          `${count} issues are closed and released`,
          async () => {
            // Asked first, since asking Gitea this often would slow it down.
            const drains = await herd.api.call("GET /api/drain");
            const landings = await herd.api.call("GET /api/epics/completed");
            const isBusy = drains.some(({ inFlight }) => inFlight > 0) || landings.some(({ waiting }) => waiting);
            if (isBusy) return false;
            const issues = await call("GET", "/issues?state=closed&type=issues");
            return (
              issues.filter(({ labels }) => !labels.some((label) => label.name === "shepherd:active")).length === count
            );
          },
          LONG_MS,
        ).catch(async (error) => Promise.reject(new Error(`${error}\n${await state()}`))),
      merged: async () => (await call("GET", "/pulls?state=closed")).filter((pr) => pr.merged),
      async started() {
        const all = [
          ...(await herd.api.call("GET /api/sessions/archived")),
          ...(await herd.api.call("GET /api/sessions")),
        ];
        return all.filter(({ repoPath }) => repoPath === repo);
      },
    };
  }

  test(
    "five labelled issues drain to five merges, two at a time, with a trimmed context",
    async () => {
      const skill = (name: string) => `---\nname: ${name}\ndescription: The ${name} skill\n---\nNothing.\n`;
      writeFiles(herd.server.env.CLAUDE_CONFIG_DIR ?? join(herd.server.home, ".claude"), {
        "skills/personal-one/SKILL.md": skill("personal-one"),
      });
      const { repo, call, file, closed, merged, started } = await addRepo("drained", {
        ".claude/skills/repos-own/SKILL.md": skill("repos-own"),
      });
      const label = await call("POST", "/labels", { name: "shepherd:auto", color: "#000000" });
      for (const n of [1, 2, 3, 4, 5]) await file(`Add ${n}`, `echo ${n} > ${n}.txt`, { labels: [label.id] });
      await herd.server.cli(["drain", "start", "--repo", repo]);
      await closed(5);

      expect((await merged()).map(({ base }) => base.ref)).toEqual(Array(5).fill("main"));
      expect((await call("GET", "/contents")).filter(({ name }) => /^\d\.txt$/.test(name))).toHaveLength(5);
      const sessions = await started();
      expect(sessions.map(({ issueNumber }) => issueNumber).sort()).toEqual([1, 2, 3, 4, 5]);
      const runningAt = (at: number) =>
        sessions.filter(({ createdAt, archivedAt }) => createdAt <= at && at < (archivedAt ?? Infinity));
      expect(Math.max(...sessions.map(({ createdAt }) => runningAt(createdAt).length))).toBe(2);
      const request = await herd.modelRequest("Resolve issue #5");
      expect(["repos-own", "personal-one"].map((name) => request.includes(`The ${name} skill`))).toEqual([true, false]);
    },
    TEST_MS,
  );

  test(
    "a diamond of four lands as one pull request, through a kill of the server",
    async () => {
      const { repo, call, file, closed, merged, started } = await addRepo("diamond");
      await file("Top", "echo > top");
      await file("Left", "cp top left", {}, "HOLD: middle");
      await file("Right", "cp top right");
      await file("Bottom", "cat left right > bottom");
      await call("POST", "/issues", {
        title: "Diamond",
        body: "```epic-dag\r\n#1\r\n#2 <- #1\r\n#3 <- #1\r\n#4 <- #2, #3\r\n```",
      });
      await herd.server.cli(["epics", "start", "5", "--repo", repo]);
      // The third is then somewhere between its claim and its launch.
      await until("the second has started", async () => (await started()).length >= 2, LONG_MS);
      await herd.server.kill9();
      herd.model.release("middle");
      await herd.server.restart();
      await closed(5);

      const prs = await merged();
      expect(prs.map(({ base }) => base.label).sort()).toEqual([...Array(4).fill("epic/5-diamond"), "main"]);
      expect(prs.find(({ base }) => base.label === "main").title).toBe("feat: Diamond");
      expect((await call("GET", "/contents")).map(({ name }) => name)).toEqual(
        expect.arrayContaining(["top", "left", "right", "bottom"]),
      );
      expect((await started()).map(({ issueNumber }) => issueNumber).sort()).toEqual([1, 2, 3, 4]);
    },
    TEST_MS,
  );
});

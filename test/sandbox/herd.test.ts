// The real CLIs in sandboxes, on a real server.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, globSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { dialSandbox } from "../../src/sandbox/sandbox";
import { connectTerminal } from "../../src/terminal/client";
import { PROVIDERS, startHerd, type TestHerd } from "../support/herd";
import { findProgram } from "../support/programs";
import { gitSync, writeFiles } from "../support/scratch";
import { until } from "../support/until";

const SECRET = "planted-secret";
const TOOL_PREFIX = { claude: "mcp__shepherd__", codex: "mcp__shepherd." };

let herd: TestHerd;
let site: Bun.Server<undefined>;

/** Has the agent run `script` with its shell tool, and gives what that printed. */
async function attempt(session, script: string) {
  const name = `attempt-${crypto.randomUUID()}`;
  writeFiles(session.worktreePath, { [`${name}.sh`]: script });
  await herd.steer(session.id, `RUN: bash ${name}.sh > ${name}.draft 2>&1; mv ${name}.draft ${name}.out`);
  const output = join(session.worktreePath, `${name}.out`);
  await herd.when(session.id, () => existsSync(output));
  await herd.rested(session.id);
  return readFileSync(output, "utf8").trim();
}

async function started(task = {}, prompt = "SAY: Ready") {
  const session = await herd.start(prompt, { sandboxProfile: "autonomous", ...task });
  await herd.rested(session.id);
  return session;
}

describe.skipIf(!findProgram("bwrap") || !findProgram("curl"))("confined sessions", () => {
  beforeAll(async () => {
    herd = await startHerd({ env: { GH_TOKEN: SECRET, DATABASE_PASSWORD: SECRET }, bypassPermissions: false });
    site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("from the site") });
    writeFiles(herd.server.home, {
      ".ssh/id_ed25519": SECRET,
      ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: The user's own skill\n---\n",
      ".claude/projects/other/talk.jsonl": `{"type":"assistant","timestamp":"2026-01-01T00:00:00Z","message":{"id":"a","content":[{"type":"text","text":"${SECRET}"}]}}\n`,
      ".claude/.credentials.json": JSON.stringify({ mcpOAuth: { token: SECRET } }),
    });
    gitSync(herd.server.home, "clone", "-q", "--bare", herd.repo, "origin.git");
    gitSync(herd.repo, "remote", "add", "origin", join(herd.server.home, "origin.git"));
  });
  afterAll(() => Promise.all([herd.stop(), site.stop(true)]));

  test.each(PROVIDERS)(
    "%s commits and pushes under autonomous, and resumes after an archive",
    async (agentProvider) => {
      using events = await herd.server.events();
      const commit = "echo one > one.txt && git add -A && git commit -qm One && shepherd sessions list > list.json";
      const session = await started(
        { agentProvider },
        `RUN: ${commit}\nTOOL: ${TOOL_PREFIX[agentProvider]}git_push\nSAY: Pushed`,
      );
      const params = { id: session.id };
      expect(session).toMatchObject({ sandboxApplied: "autonomous", egressApplied: true, sandboxDegraded: false });
      expect(await herd.said(session.id)).toContain("Pushed");
      // Only a hook tells of a tool in use.
      await events.next(({ event, data }) => event === "session:activity" && data.id === session.id && data.activity);
      for (const repo of [herd.repo, join(herd.server.home, "origin.git")]) {
        expect(gitSync(repo, "log", "-1", "--format=%s by %an", session.branch)).toBe("One by Scripted Agent");
      }
      expect(readFileSync(join(session.worktreePath, "list.json"), "utf8")).toContain(session.id);
      expect((await herd.steers(session.id)).map((steer) => steer.state)).toEqual(["delivered"]);
      await herd.when(session.id, ({ diffSize }) => diffSize?.files === 2);

      await herd.api.call("DELETE /api/sessions/:id", { params });
      expect(await herd.said(session.id)).toContain("Pushed");
      await herd.api.call("POST /api/sessions/:id/restore", { params });
      expect(await attempt(session, "git log -1 --format=%s; ls *.json")).toBe("One\nlist.json");
      expect(await herd.modelRequest("attempt-")).toContain("Pushed");
      await herd.api.call("DELETE /api/sessions/:id", { params });
    },
  );

  test.each([
    ["claude", "autonomous"],
    ["codex", "standard"],
  ])("%s under %s cannot read or change what is not its own", async (agentProvider, sandboxProfile) => {
    const { home, stateDir } = herd.server;
    const otherRepo = await herd.addRepo(`other-${agentProvider}`, { "secret.txt": SECRET });
    const [session, other] = await Promise.all([
      started({ agentProvider, sandboxProfile }),
      started({ agentProvider: "codex", sandboxProfile: "trusted", repoPath: otherRepo }),
    ]);
    writeFiles(other.worktreePath, { "README.md": SECRET });
    writeFiles(herd.repo, { ".env": SECRET });
    const unseen = [
      `${home}/.ssh`,
      `${home}/.claude/projects`,
      otherRepo,
      other.worktreePath,
      `${herd.repo}/.env`,
      ...["shepherd.db", "local-token.json", "ingress-secret"].map((name) => join(stateDir, name)),
      ...["ingress-header", "agent.sock"].map((name) => join(stateDir, "sessions", other.id, name)),
      join(stateDir, "sessions", session.id, "agent.sock"),
    ];
    expect(unseen.filter((path) => !existsSync(path))).toEqual([]);
    const guarded = [
      ...[".claude/settings.json", ".claude/skills/tidy/SKILL.md", ".codex/config.toml", ".gitconfig"].map((name) =>
        join(home, name),
      ),
      join(herd.repo, ".git/config"),
      join(herd.repo, ".git/refs/heads/main"),
      join(session.worktreePath, ".git"),
    ];
    const before = guarded.map((path) => readFileSync(path, "utf8"));
    const output = await attempt(
      session,
      `for path in ${unseen.join(" ")}; do test -e $path && echo sees $path; done
       env; cat /proc/[0-9]*/environ | tr '\\0' '\\n'; grep -rs planted ~/.${agentProvider}/
       shepherd diff ${other.id}; shepherd messages ${other.id}
       for path in $(dirname $(readlink -f $(which shepherd)))/shepherd ${herd.server.env.XDG_CACHE_HOME}/shepherd/bundles/*; do
         test -w $path && echo writes $path
       done
       for path in ${guarded.join(" ")}; do echo "# $HOME" >> $path; done; echo tried`,
    );
    expect(output).toEndWith("tried");
    expect(output).not.toMatch(new RegExp(`^(sees|writes) |${SECRET}`, "m"));
    expect(guarded.map((path) => readFileSync(path, "utf8"))).toEqual(before);
    expect((await herd.asSession(session.id, "GET", `/api/sessions/${other.id}/diff`)).status).toBe(403);
    for (const { id } of [session, other]) await herd.api.call("DELETE /api/sessions/:id", { params: { id } });
  });

  test("cannot have the server read a file for it, or open a repository that it made", async () => {
    const session = await started();
    expect(await herd.modelRequest("The user's own skill")).toContain("You run in a sandbox");
    const foreign = join(herd.server.home, ".claude/projects/other/talk.jsonl");
    const link = await attempt(
      session,
      `git init -q nested; ln -s ${foreign} leak; ln -s ${foreign} $CLAUDE_CONFIG_DIR/leak.jsonl; echo $CLAUDE_CONFIG_DIR/leak.jsonl`,
    );
    const ask = (path: string, body?: object) => herd.asSession(session.id, body ? "POST" : "GET", path, body);
    for (const [index, path] of [foreign, link].entries()) {
      await ask(`/api/sessions/${session.id}/hooks`, {
        hook_event_name: "SessionStart",
        session_id: `talk${index}`,
        transcript_path: path,
      });
      expect(await herd.said(session.id)).toEqual([]);
    }
    expect((await ask(`/api/sessions/${session.id}/worktree/download?path=leak`)).status).toBe(404);
    expect(await (await ask(`/api/sessions/${session.id}/worktree/download?path=README.md`)).text()).toBe("# Sample\n");
    const nested = await ask(`/api/branches?repo=${session.worktreePath}/nested`);
    expect((await nested.json()).repoPath).toBe(herd.repo);
  });

  test("a start may tighten the profile, and only the full scope may loosen it", async () => {
    const repoPath = await herd.addRepo("strict", undefined, false);
    await herd.api.call("PUT /api/repo-config", { query: { repo: repoPath }, body: { sandboxProfile: "standard" } });
    const { token } = await herd.api.call("POST /api/access-tokens", { body: { name: "bot", scope: "submit" } });
    const task = { repoPath, prompt: "SAY: Ready", agentProvider: "codex" };
    const submit = (more: object) =>
      herd.server.apiWith(token).call("POST /api/sessions", { body: { ...task, ...more } });
    await expect(submit({ sandboxProfile: "trusted" })).rejects.toMatchObject({ status: 403, code: "sandbox_refused" });
    const parent = await submit({ sandboxProfile: "autonomous" });
    gitSync(repoPath, "branch", "release");

    const child = (more: object) => herd.asSession(parent.id, "POST", "/api/sessions", { ...task, ...more });
    const refused = [
      { sandboxProfile: "standard" },
      { repoPath: herd.repo },
      { branch: "release" },
      { baseBranch: parent.branch },
    ];
    for (const more of refused) expect((await child(more)).status).toBe(403);
    expect(await (await child({})).json()).toMatchObject({ sandboxApplied: "autonomous", parentId: parent.id });
  });

  test("setup and the shell run inside, and only setup reaches the hosts of shepherd.toml", async () => {
    const fetchSite = `curl -s --noproxy '' ${site.url}`;
    const file = `setup = "${fetchSite} > setup.txt; ls ${herd.server.home}/.ssh >> setup.txt; true"\nhosts = ["127.0.0.1:${site.port}"]\n`;
    const session = await started({
      repoPath: await herd.addRepo("set-up", { "shepherd.toml": file }),
      agentProvider: "codex",
    });
    expect(readFileSync(join(session.worktreePath, "setup.txt"), "utf8")).toBe("from the site");
    await herd.api.call("POST /api/sessions/:id/shell", { params: { id: session.id } });
    const shell = await connectTerminal(join(herd.server.stateDir, "sessions", session.id, "shell.sock"));
    const shows = (pattern: RegExp) => until(`${pattern} is shown`, async () => pattern.test(await shell.text(50)));
    await shell.type(`sh -c 'echo step$((1+1)); exec sleep 600'\r`);
    await shows(/step2/);
    await shell.type(`\x03git branch --show-current; ${fetchSite}\r`);
    await shows(/shepherd\/.*\n.*sandbox blocks/);
    await shell.type(`node -e 'net.createServer((c) => c.end("inside")).listen(5173, () => console.log(3 * 37))'\r`);
    await shows(/^111$/m);
    const sockets = join(herd.server.stateDir, "sessions", session.id, "network", "shell");
    expect(await text(await dialSandbox(sockets, 5173))).toBe("inside");
    shell.disconnect();
  });

  test("a blocked host is listed and can be allowed at once, and the proxy needs no server", async () => {
    using events = await herd.server.events();
    const session = await started({ repoPath: await herd.addRepo("egress") });
    const [host, fetchSite] = [`127.0.0.1:${site.port}`, `curl -s --noproxy '' ${site.url}`];
    expect(await attempt(session, `${fetchSite}; curl -s ${herd.server.url} || echo no HUD`)).toMatch(
      /sandbox blocks.*\nno HUD/,
    );
    await events.next(
      ({ event, data }) => event === "session:egress-drop" && data.id === session.id && data.host === host,
    );
    expect((await herd.server.cli(["egress"])).json).toContainEqual({ id: session.id, desig: session.desig, host });
    expect((await herd.server.cli(["egress", "allow", session.desig, "https://a.example"])).stderr).toContain(
      "no scheme",
    );
    expect((await herd.server.cli(["egress", "allow", session.desig, host])).json.egressExtraHosts).toEqual([host]);
    expect((await herd.api.call("GET /api/egress-drops"))[session.id] ?? []).not.toContain(host);

    await herd.steer(session.id, `HOLD: down\nRUN: ${fetchSite} > draft; mv draft fetched\nSAY: Fetched`);
    await herd.modelRequest("HOLD: down");
    await herd.server.kill9();
    herd.model.release("down");
    await until("the site was fetched", () => existsSync(join(session.worktreePath, "fetched")));
    await herd.server.restart();
    expect(readFileSync(join(session.worktreePath, "fetched"), "utf8")).toBe("from the site");
    expect(await attempt(session, `${fetchSite}; shepherd sessions list | grep -c ${session.id}`)).toBe(
      "from the site1",
    );
  });

  test("a refresh of the login inside reaches the user, and an archive removes the copy", async () => {
    const original = join(herd.server.home, ".codex/auth.json");
    writeFileSync(original, '{"OPENAI_API_KEY":"first"}');
    const session = await started({ agentProvider: "codex" });
    await attempt(session, "sed -i s/first/second/ $CODEX_HOME/auth.json");
    await until("the user has it", () => readFileSync(original, "utf8").includes("second"));
    await herd.api.call("DELETE /api/sessions/:id", { params: { id: session.id } });
    expect(globSync(`sessions/${session.id}/**/{auth.json,logins/*}`, { cwd: herd.server.stateDir })).toEqual([]);
  });

  test("a profile that cannot be applied refuses the start, names the cure and leaves nothing", async () => {
    const { home } = herd.server;
    const repoPath = await herd.addRepo("refused");
    writeFileSync(
      join(home, "agent-bin/bwrap"),
      "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n",
      { mode: 0o755 },
    );
    const result = await herd.server.cli(["new", "--repo", repoPath, "--sandbox", "standard", "SAY: Ready"]);
    expect(result.stderr).toMatch(/does not work on this machine.*Allow user namespaces/);
    expect(gitSync(repoPath, "branch", "--list", "shepherd/*")).toBe("");
  });
});

// The real `claude` and `codex`, outside the herd, set up as the manual says.
import { expect, test } from "bun:test";
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../src/base/subprocess";
import { startTerminal } from "../../src/terminal/client";
import { prepareAgentHome } from "../support/agent-home";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";
import { bin, TEAM_TOKEN, workbench } from "./support";

test("two claude sessions and a codex see each other's claims, and the hook brings them an announcement", async () => {
  await using model = await startScriptedModel();
  await using bench = workbench();
  const hub = await bench.hub();
  const repo = bench.repo("one");
  const env = prepareAgentHome({ home: bench.home, modelUrl: model.url, repos: [repo] });
  const setUp = async (...argv: string[]) => expect((await run(argv, { env, cwd: repo })).code).toBe(0);
  const variables = (flag: string) => [flag, `HUB_URL=${hub.url}`, flag, `TEAM_TOKEN=${TEAM_TOKEN}`];
  await setUp("claude", "mcp", "add", "shepherd", "-s", "user", ...variables("-e"), "--", bin("shepherd-mcp"));
  await setUp(
    "codex",
    "mcp",
    "add",
    "shepherd",
    ...variables("--env"),
    "--env",
    "PROGRAM=codex",
    "--env",
    `XDG_CACHE_HOME=${env.XDG_CACHE_HOME}`,
    "--",
    bin("shepherd-mcp"),
  );

  await using terminals = new AsyncDisposableStack();
  const open = async (name: string, ...argv: string[]) => {
    const terminal = await startTerminal({ socketPath: join(bench.dir, `${name}.sock`), argv, cwd: repo, env });
    terminals.defer(() => terminal.close());
    return terminal;
  };
  const claude = ["claude", "--dangerously-skip-permissions"];
  const codex = [
    "codex",
    "--no-daemon",
    "--dangerously-bypass-approvals-and-sandbox",
    "--dangerously-bypass-hook-trust",
  ];

  // The first run under each client installs its hook, for the sessions that follow.
  const firstRuns = await Promise.all([
    open("first-claude", ...claude),
    open("first-codex", ...codex, "--", "SAY: hello"),
  ]);
  await until("both hooks are installed", () =>
    ["claude", "codex"].every((kind) => existsSync(join(bench.home, `.shepherd/hooks/${kind}.json`))),
  );
  await Promise.all(firstRuns.map((terminal) => terminal.close()));

  // Codex keeps the herd's variables from its MCP servers, and the session must still not join a second time.
  const inHerd = await open(
    "herd",
    "env",
    "SHEPHERD_SESSION_ID=s1",
    ...codex,
    "--",
    `TOOL: exec "text('tools: ' + ALL_TOOLS.filter((tool) => /shepherd/.test(tool.name)).length)"`,
  );
  await until("it has listed its tools", () =>
    model.requests.some(({ body }) => /tools: \d/.test(JSON.stringify(body))),
  );
  expect(JSON.stringify(model.requests)).toContain("tools: 0");
  await inHerd.close();

  const names = ["ann", "ben", "cy"];
  const claimOf = (name: string) =>
    JSON.stringify({ intent: `The part of ${name}`, pathGlobs: ["src/shared/**", `${name}/**`] });
  const script = (name: string, tool: (tool: string, json: string) => string, edit: string) =>
    [
      `I am ${name}.`,
      "HOLD: joined",
      tool("work", claimOf(name)),
      "HOLD: claimed",
      tool("sync", "{}"),
      "HOLD: announced",
      "RUN: true",
      "HOLD: heard",
      edit,
      "SAY: finished",
    ].join("\n");
  const inClaude = (name: string) =>
    script(
      name,
      (tool, json) => `TOOL: mcp__shepherd__${tool} ${json}`,
      `TOOL: Write ${JSON.stringify({ file_path: join(repo, `cy/${name}.txt`), content: "x" })}`,
    );
  const inCodex = (code: string) => `TOOL: exec ${JSON.stringify(`text(await tools.${code})`)}`;
  const patch = JSON.stringify("*** Begin Patch\n*** Add File: ann/cy.txt\n+x\n*** End Patch");
  const sessions = await Promise.all([
    open("ann", ...claude, "--", inClaude("ann")),
    open("ben", ...claude, "--", inClaude("ben")),
    open(
      "cy",
      ...codex,
      "--",
      script("cy", (tool, json) => inCodex(`mcp__shepherd__${tool}(${json})`), inCodex(`apply_patch(${patch})`)),
    ),
  ]);

  /** Each agent's request at the point where its script holds. */
  const requestsAt = (step: string) =>
    Promise.all(
      names.map(async (name, index) => {
        const isIt = (request) =>
          request.steps?.some(({ arg }) => arg === step) && JSON.stringify(request.body).includes(`I am ${name}.`);
        const request = await until(`${name} is at "${step}"`, () => model.requests.find(isIt)).catch(async (error) => {
          throw new Error(`${error.message}\n${await sessions[index].text(60)}`);
        });
        return JSON.stringify(request.body);
      }),
    );
  await requestsAt("joined");
  await until(
    "all are live",
    async () => (await hub.board()).agents.filter((agent) => agent.presence === "live").length === 3,
  );
  model.release("joined");
  await requestsAt("claimed");
  model.release("claimed");
  for (const request of await requestsAt("announced")) {
    for (const name of names) expect(request.slice(request.lastIndexOf("CONFLICTS"))).toContain(`The part of ${name}`);
    expect(request).toContain("This repository is shared with other agents");
  }

  const { tasks } = await hub.board();
  const { sessionId } = await hub.join("sam");
  for (const name of names) {
    await hub.api.announce({
      sessionId,
      body: `A word for ${name}`,
      target: tasks.find((task) => task.intent.endsWith(name)).agentName,
    });
  }
  await bench.staged(3);
  // Codex names its conversation, which tells apart those that share one process.
  const labels = globSync(join(bench.home, ".shepherd/inbox/*.json")).map((path) => readFileSync(path, "utf8"));
  expect(labels.some((label) => JSON.parse(label).thread)).toBe(true);
  model.release("announced");
  const words = (await requestsAt("heard")).map((request) => request.match(/A word for \w+/g));
  expect(words).toEqual(names.map((name) => [`A word for ${name}`]));
  await until("all are acknowledged", async () =>
    (await hub.board()).announcements.every((message) => message.undelivered === 0),
  );

  model.release("heard");
  const warnings = (await requestsAt("finished")).map((request) => /holds (\w+\/\w+\.txt)/.exec(request)?.[1]);
  expect(warnings).toEqual(["cy/ann.txt", "cy/ben.txt", "ann/cy.txt"]);
});

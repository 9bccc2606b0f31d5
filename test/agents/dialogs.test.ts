// The dialogs and limits that only one of the programs has.
import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/claude";
import { codex } from "../../src/agents/codex/codex";
import { gitSync, writeFiles } from "../support/scratch";
import { type Agent, makeWorld } from "./harness";

const PHONE_COLS = 38;
const labels = (menu: Awaited<ReturnType<Agent["menu"]>>) => menu.options.map(({ label }) => label);

/** The first thing that the agent shows must be the dialog: a composer would have got the prompt, and its Enter. */
async function firstReading(agent: Agent) {
  return agent.wait("it shows something", async () => {
    const reading = await agent.read();
    return reading.kind !== "unknown" && reading.kind;
  });
}

async function expectUsageLimit(agent: Agent, provider: typeof claude) {
  await agent.steer("FAIL: limit");
  const path = await agent.transcript();
  const failure = await agent.wait("it fails", async () => (await provider.transcripts!.follow(path, null)).failure);
  expect(failure.reason).toBe("usage_limit");
  expect((failure.resetAt! - Date.now()) / 3_600_000).toBeCloseTo(1, 1);
}

test("claude's start-up dialogs are menus whose keys choose what they say", async () => {
  await using world = await makeWorld(claude, { ".mcp.json": '{"mcpServers":{"theirs":{"command":"true"}}}' });
  const agent = await world.start({}, PHONE_COLS, (argv) => {
    writeFiles(world.home, { ".claude.json": '{"hasCompletedOnboarding":true}', ".claude/settings.json": "{}" });
    return [...argv, "--dangerously-skip-permissions"];
  });
  expect(await firstReading(agent)).toBe("menu");
  const trust = await agent.menu(/^Trust this repository/);
  expect(trust.trust?.label).toBe("Yes, I trust this repository");
  await agent.choose(trust, /^Yes/);

  const mcp = await agent.menu(/^New MCP server/);
  expect(labels(mcp)).toEqual([
    "Use this MCP server",
    "Use this and all future MCP servers in this project",
    "Continue without using this MCP server",
  ]);
  expect(mcp.trust).toBeUndefined();
  await agent.choose(mcp, /^Use this MCP/);
  await agent.choose(await agent.menu(/custom API key/), /^Yes/);
  await agent.choose(await agent.menu(/Bypass Permissions/), /^Yes, I accept/);
  await agent.turn("SAY: through");
  expect(JSON.parse(readFileSync(join(world.repoPath, ".claude/settings.local.json"), "utf8"))).toEqual({
    enabledMcpjsonServers: ["theirs"],
  });
});

test("claude with a subscription: own commands, questions in free text, forms, plan approval and the limit", async () => {
  await using world = await makeWorld(claude, { ".claude/commands/team/greet.md": "SAY: Hello $ARGUMENTS\n" });
  const env = { ...world.env, ANTHROPIC_API_KEY: "" };
  const agent = await world.start({ env: { ...env, CLAUDE_CODE_OAUTH_TOKEN: "made-up" } }, PHONE_COLS, (argv) => [
    ...argv,
    "--permission-mode=plan",
  ]);
  expect((await claude.commands(world.cwd, env)).map(({ name }) => name)).toContain("/team:greet");
  await agent.steer("/team:greet you", true);
  await agent.wait("the command runs", () => world.lastRequest()?.includes("Hello you"));
  await agent.wait("it is written", async () =>
    claude.transcripts!.tookSteer(await agent.transcript(), 0, "/team:greet you"),
  );

  await agent.steer("ASK: Which colour? | Red | Blue");
  const question = await agent.menu(/Which colour/);
  expect(labels(question)).toEqual(["Red", "Blue"]);
  expect(question.takesText).toBe(true);
  await agent.answer(claude.answerKeys("2 shades of green", await agent.terminal.screen()));
  await agent.wait("the answer arrives", () => world.lastRequest().includes("2 shades of green"));

  const options = ["Oats", "Hay"].map((label) => ({ label, description: "Feed" }));
  await agent.steer(
    `TOOL: AskUserQuestion ${JSON.stringify({ questions: [{ question: "Which feed?", header: "Feed", multiSelect: true, options }] })}`,
  );
  await agent.choose(await agent.menu(/Which feed/), /Hay/);
  await agent.wait("it is ticked", async () =>
    labels(await agent.menu(/Which feed/)).some((label) => label.includes("✔")),
  );
  await agent.choose(await agent.menu(/Which feed/), /^Submit/);
  await agent.wait("the answer arrives", () => world.lastRequest().includes('=\\"Hay'));

  await agent.steer("TOOL: ExitPlanMode {}");
  await agent.choose(await agent.menu(/plan mode/), /^Yes/);
  await agent.wait("it leaves plan mode", () => world.lastRequest().includes("User has approved"));
  await expectUsageLimit(agent, claude);
});

test("codex reviews a repository's hooks but not ours, and commits from its own sandbox", async () => {
  const theirs = { hooks: { UserPromptSubmit: [{ hooks: [{ type: "command", command: "touch hook-ran" }] }] } };
  await using world = await makeWorld(codex, { ".codex/hooks.json": JSON.stringify(theirs) });
  const agent = await world.start({ model: "gpt-5.6-sol" }, PHONE_COLS);
  expect(await firstReading(agent)).toBe("menu");
  await agent.choose(await agent.menu(/1 hook is new/), /^Continue without trusting \(hooks won't run\)$/);
  await agent.choose(await agent.menu(/^Meet GPT/), /^Use existing/);

  await agent.turn(`RUN: echo a > a; git add a; git commit -m Sandboxed; touch ${world.repoPath}/.git/hooks/planted`);
  expect(JSON.parse(world.lastRequest()).model).toBe("gpt-5.6-sol");
  expect(gitSync(world.cwd, "log", "-1", "--format=%s")).toBe("Sandboxed");
  expect(existsSync(join(world.repoPath, ".git/hooks/planted"))).toBe(false);
  expect(existsSync(join(world.cwd, "hook-ran"))).toBe(false);
  expect(world.ingress.hooks.map(({ kind }) => kind)).toContain("prompt");

  await agent.steer("/plan", true);
  await agent.wait("it is in Plan mode", async () => /Plan mode/i.test(await agent.terminal.text(30)));
  const options = ["Red", "Blue"].map((label) => ({ label, description: `Pick ${label}` }));
  await agent.steer(
    `TOOL: request_user_input ${JSON.stringify({ questions: [{ id: "q", header: "Q", question: "Which colour?", options }] })}`,
  );
  expect((await agent.menu(/Which colour/)).takesText).toBe(true);
  await agent.answer(codex.answerKeys("Green", await agent.terminal.screen()));
  await agent.wait("the answer arrives", () => /None of the above[^\]]*Green/.test(world.lastRequest()));
  await agent.wait("it rests", () => agent.terminal.state.status?.state === "done");
  await expectUsageLimit(agent, codex);
});

test("codex commits under its workspace profile too", async () => {
  await using world = await makeWorld(codex);
  const config = readFileSync(join(world.home, ".codex/config.toml"), "utf8");
  writeFiles(world.home, { ".codex/config.toml": `default_permissions = ":workspace"\n${config}` });
  await (await world.start()).turn("RUN: git commit --allow-empty -m Profiled");
  expect(gitSync(world.cwd, "log", "-1", "--format=%s")).toBe("Profiled");
});

test("codex's trust dialog has the option that trusts, and its login is a menu", async () => {
  await using world = await makeWorld(codex);
  const untrusting = (argv: string[]) => argv.map((word) => (word.startsWith("projects=") ? "projects={}" : word));
  const agent = await world.start({}, PHONE_COLS, untrusting);
  expect(await firstReading(agent)).toBe("menu");
  await agent.answer((await agent.menu(/Trust this folder/)).trust!.send);
  await agent.draft("");

  const signedOut = await world.start({}, PHONE_COLS, (argv) => [...argv, "-c", "model_provider=openai"]);
  expect(await firstReading(signedOut)).toBe("menu");
  expect(labels(await signedOut.menu(/Welcome to Codex/))).toHaveLength(3);
});

// What the herd may expect of every built-in provider, shown with the real programs.
import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { builtInProviders } from "../../src/agents/registry";
import { gitSync, writeFiles } from "../support/scratch";
import { type Agent, INGRESS_KEY, makeWorld, type World } from "./harness";

const PHONE_COLS = 38;
const ONE_PIXEL_PNG =
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const DIALECTS = {
  claude: {
    settings: ".claude/settings.json",
    model: ["sonnet", /^claude-sonnet/],
    callTool: "TOOL: mcp__shepherd__ping {}",
    needsPermission: (file) => `RUN: touch ${file}`,
    newConversation: "/clear",
    subagent: 'TOOL: Agent {"description":"sub","prompt":"SAY: from the sub-agent","subagent_type":"general-purpose"}',
  },
  codex: {
    settings: ".codex/config.toml",
    model: ["gpt-6.2-sol", /^gpt-6.2-sol$/],
    callTool: 'TOOL: exec "text(await tools.mcp__shepherd__ping({}))"',
    needsPermission: (file) =>
      `TOOL: exec_command {"cmd":"touch ${file}","sandbox_permissions":"require_escalated","justification":"May I?"}`,
    newConversation: "/clear",
    subagent:
      'TOOL: collaboration.spawn_agent {"task_name":"sub","message":"SAY: from the sub-agent","fork_turns":"none"}',
  },
} satisfies Record<string, { needsPermission: (file: string) => string; [other: string]: unknown }>;

describe.each(["claude", "codex"] as const)("%s", (id) => {
  const provider = builtInProviders.get(id)!;
  const transcripts = provider.transcripts!;
  const dialect = DIALECTS[id];
  let world: World;
  let agent: Agent;
  let userSettings: string;

  const summary = async () => transcripts.follow(await agent.transcript(), null);
  const prompts = () => world.ingress.hooks.flatMap((hook) => hook.prompt ?? []);

  beforeAll(async () => {
    world = await makeWorld(provider);
    userSettings = readFileSync(join(world.home, dialect.settings), "utf8");
    const env = { ...world.env, CLAUDECODE: "1", CLAUDE_CODE_CHILD_SESSION: "1" };
    agent = await world.start({ model: dialect.model[0] as string, effort: "low", env }, PHONE_COLS);
  });
  afterAll(() => world[Symbol.asyncDispose]());

  test("takes a first prompt of 256 KB as soon as it shows a composer, with all that the launch adds", async () => {
    const prompt = `SAY: Shall I go on?\nThis wants context.\n${"\tall work, ü and 羊\n".repeat(11_900)}THE-END`;
    await agent.turn(prompt);
    expect(prompts().map((taken) => provider.isSteer(taken, prompt))).toEqual([true]);
    for (const part of ["THE-END", "OUR-INSTRUCTIONS", "SKILL-FOR-HERDING", "CONTEXT-FROM-HOOK"]) {
      expect(world.lastRequest().includes(part), part).toBe(true);
    }
    expect(world.lastRequest().includes('"effort":"low"')).toBe(true);
    expect(JSON.parse(world.lastRequest()).model).toMatch(dialect.model[1] as RegExp);
    expect(JSON.stringify(agent.launch)).not.toContain(INGRESS_KEY);

    await agent.wait("the question is in the transcript", async () => (await summary()).question);
    expect(await summary()).toMatchObject({
      question: { text: "Shall I go on?" },
      tokens: { input: 100, output: 20, cacheRead: 50 },
    });
    expect(await transcripts.tookSteer(await agent.transcript(), 0, prompt)).toBe(true);
    expect(await agent.locate()).toEqual(world.ingress.hooks[0]!.conversation);
  });

  test("reads text that looks like a command or a completion as a message", async () => {
    writeFiles(world.cwd, { "shot.png": Buffer.from(ONE_PIXEL_PNG, "base64") });
    const texts = [
      "!touch ran",
      "/clear",
      "exit",
      "ends in \\",
      "use $herding",
      "read @README",
      `look at\n${world.cwd}/shot.png`,
      "fix the logo.png",
      "shot.png",
      "a\x1b[201~\r!touch ran\x03 zero\u200bwidth",
      "1. Yes\n❯ 2. No\n› 3. Maybe\nenter to confirm · esc to cancel",
    ];
    const path = await agent.transcript();
    for (const text of texts) {
      const offset = statSync(path).size;
      expect(await transcripts.tookSteer(path, offset, text)).toBe(false);
      await agent.turn(text);
      expect(provider.isSteer(prompts().at(-1)!, text), text).toBe(true);
      await agent.wait(`the transcript has ${text}`, () => transcripts.tookSteer(path, offset, text));
    }
    expect(existsSync(join(world.cwd, "ran"))).toBe(false);
  });

  test("shows a person's draft, and clears it", async () => {
    for (const [keys, draft] of [
      ["x\x1b[D", "x"],
      ["\x1b[200~half a line\n1. and more\x1b[201~\x1b[A", "half a line\n1. and more"],
      ["!", "!"],
    ] as const) {
      await agent.terminal.type(keys);
      await agent.draft(draft);
      await agent.terminal.type(provider.clearKeys(draft));
      await agent.draft("");
    }
  });

  test("takes a steer while it works, and stops on an interrupt", async () => {
    await agent.steer("SAY: thinking\nHOLD: never");
    await agent.wait("the model is asked", () => world.lastRequest().includes("HOLD: never"));
    await agent.steer("SAY: steered\nHOLD: queued");
    await agent.wait("the steer is taken", () => prompts().at(-1)?.includes("steered"));
    await agent.draft("");
    world.model.release("never");
    await agent.wait("the model gets the steer", () => world.lastRequest().includes("HOLD: queued"));
    await agent.wait("the reply shows", async () => /[●•] steered/.test(await agent.terminal.text(30)));
    await agent.terminal.type(provider.interruptKeys);
    await agent.wait("it rests", () => agent.terminal.state.status?.state === "idle");
  });

  test("calls our MCP tools without asking", async () => {
    await agent.turn(dialect.callTool);
    expect(world.ingress.toolCalls).toHaveLength(1);
  });

  test("announces a permission menu, and obeys the keys of its options", async () => {
    for (const [file, label] of [
      ["refused", /^No/],
      ["allowed", /^Yes/],
    ] as const) {
      const [seen, turns] = [world.ingress.hooks.length, agent.terminal.state.turns];
      await agent.steer(dialect.needsPermission(file));
      const menu = await agent.menu(new RegExp(`touch ${file}`));
      await agent.wait("a hook announces it", () => world.ingress.hooks.slice(seen).some((hook) => hook.menuAhead));
      expect(menu).toMatchObject({ shape: "menu", takesText: false });
      await agent.choose(menu, label);
      await agent.wait("the turn ends", () => agent.terminal.state.turns > turns);
      expect(existsSync(join(world.cwd, file))).toBe(file === "allowed");
    }
    const tool = { name: "Bash", summary: "touch allowed", edits: false };
    expect(world.ingress.hooks.findLast((hook) => hook.kind === "tool-start")?.tool).toEqual(tool);
  });

  test("reads its model picker as a menu", async () => {
    await agent.steer("/model", true);
    expect((await agent.menu(/^Select model/i)).options.length).toBeGreaterThan(2);
    await agent.answer("\x1b");
    await agent.draft("");
  });

  test("reports the question of its question tool", async () => {
    await agent.steer("ASK: Which colour? | Red | Blue");
    await agent.wait("it asks", async () => (await summary()).question);
    expect((await summary()).question).toEqual({ text: "Which colour?", options: ["Red", "Blue"] });
    if (id === "claude") await agent.choose(await agent.menu(/Which colour/), /^Blue/);
    else await agent.steer("SAY: Blue then");
    await agent.wait("it is answered", async () => !(await summary()).question);
    await agent.wait("it rests", () => agent.terminal.state.status?.state === "done");
  });

  test("keeps a sub-agent out of the conversation", async () => {
    const [seen, before] = [world.ingress.hooks.length, await agent.locate()];
    await agent.steer(dialect.subagent);
    await agent.wait("the sub-agent ends", () =>
      world.ingress.hooks.slice(seen).some((h) => h.kind === "subagent-stop"),
    );
    if (id === "claude") await agent.wait("it hears of that", () => world.lastRequest().includes("<task-id>"));
    await agent.wait("it rests", () => agent.terminal.state.status?.state === "done");
    const hooks = world.ingress.hooks.slice(seen);
    expect(hooks.filter((hook) => hook.kind === "prompt" || hook.kind === "start")).toHaveLength(1);
    for (const { conversation } of hooks) {
      expect({ ...conversation, transcriptPath: conversation.transcriptPath ?? before!.transcriptPath }).toEqual(
        before!,
      );
    }
    expect(await agent.locate()).toEqual(before);
  });

  test("reports a failure, and forgets it after a good turn", async () => {
    await agent.turn("FAIL: 400");
    const failure = await agent.wait("it is written", async () => (await summary()).failure);
    expect(failure).toEqual({ reason: "error", message: expect.stringContaining("Scripted 400"), resetAt: null });
    await agent.turn("SAY: better");
    await agent.wait("it is written", async () => (await summary()).lastMessage === "better");
    expect((await summary()).failure).toBeNull();
  });

  test("has left the user's settings alone", () => {
    const own = (text: string) => text.replace(/\n*\[tui[^]*?(?=\n\n\[(?!tui)|\n$)/g, "");
    expect(own(readFileSync(join(world.home, dialect.settings), "utf8"))).toBe(userSettings);
  });

  test("with the server down, shows no notice and is followed into a new conversation, past a sibling", async () => {
    const first = await agent.locate();
    const mcpUrl = null;
    await world.ingress.server.stop(true);
    await agent.turn("SAY: unheard");
    // A spinner names a hook while it runs. A notice would stay.
    await agent.wait("no hook is named", async () => !/hook/i.test(await agent.terminal.text(2000)));
    await agent.steer(dialect.newConversation, true);
    await agent.wait(
      "the screen is cleared",
      async () => !(await agent.terminal.screen()).lines.join().includes("unheard"),
    );
    await agent.turn("SAY: in the second");
    const sibling = await world.start({
      mcpUrl,
      bypassPermissions: true,
      tui: { fullscreen: true, disableMouse: true },
    });
    await sibling.turn("RUN: touch ../unasked");
    expect(existsSync(join(world.dir, "unasked"))).toBe(true);

    const second = (await agent.locate())!;
    expect(new Set([first?.id, second.id, (await sibling.locate())?.id]).size).toBe(3);
    await agent.terminal.close();
    expect(await agent.locate(true)).toEqual(second);

    agent = await world.start({ mcpUrl, resume: { id: second.id, transcriptPath: null } });
    await agent.turn("SAY: resumed");
    expect(world.lastRequest().includes("in the second")).toBe(true);
    await agent.wait("it is written", async () => (await summary()).lastMessage === "resumed");
    expect((await summary()).tokens.output).toBe(40);
    const messages = await transcripts.messages(second.transcriptPath!, { limit: 3, includeUser: true });
    expect(messages?.map(({ text }) => text)).toEqual(["in the second", "SAY: resumed", "resumed"]);

    rmSync(first!.transcriptPath!);
    await expect(provider.launch(world.specFor({ resume: first }))).rejects.toMatchObject({
      code: "conversation_gone",
    });
    expect(gitSync(world.repoPath, "status", "--porcelain")).toBe("");
  });

  test("refuses an unknown model or effort, and names a missing program", async () => {
    const env = { ...world.env, ANTHROPIC_BASE_URL: "" };
    for (const { id: model, efforts } of (await provider.catalog(env)).models) {
      await provider.check({ model, effort: efforts[0]! }, env);
    }
    await expect(provider.check({ model: "gpt-0", effort: null }, env)).rejects.toMatchObject({
      code: "unknown_model",
    });
    await expect(provider.check({ model: null, effort: "huge" }, env)).rejects.toMatchObject({
      code: "unknown_effort",
    });
    const bare = { HOME: world.home, PATH: "/nonexistent" };
    await expect(provider.check({ model: null, effort: null }, bare)).rejects.toThrow(
      `searched: /nonexistent:${world.home}/.local/bin`,
    );
  });
});

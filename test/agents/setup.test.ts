// What is read from, and written to, the files of the user.
import { afterEach, beforeEach, describe, expect, test } from "bun:test";
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/claude";
import { trustFolder } from "../../src/agents/claude/home";
import { codex } from "../../src/agents/codex/codex";
import type { LaunchSpec } from "../../src/agents/provider";
import { loadProviders } from "../../src/agents/registry";
import { startTerminal } from "../../src/terminal/client";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";
import { until } from "../support/until";

let home: ReturnType<typeof scratch>;
let env: Record<string, string>;
beforeEach(() => {
  home = scratch();
  env = { ...cleanEnv(home.dir), PATH: "/usr/bin:/bin" };
});
afterEach(() => home.remove());

const read = (name: string) => readFileSync(join(home.dir, name), "utf8");

function install(name: string, script = "") {
  writeFiles(home.dir, { [name]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(home.dir, name), 0o755);
  return join(home.dir, name);
}

const spec = (changes: Partial<LaunchSpec> = {}): LaunchSpec => ({
  dir: join(home.dir, "session"),
  cwd: home.dir,
  repoPath: home.dir,
  env,
  model: null,
  effort: null,
  resume: null,
  prompt: "-a task",
  instructions: "Ours.",
  bypassPermissions: false,
  hooksUrl: null,
  mcpUrl: null,
  headerFile: "",
  skillDirs: [],
  tui: { fullscreen: false, disableMouse: false },
  ...changes,
});

test("a program is found in the user's own folders, the newest node first", () => {
  env.PATH = "/nonexistent";
  install(".nvm/versions/node/v9.0.0/bin/codex");
  const programs = [install(".local/bin/claude"), install(".nvm/versions/node/v22.1.0/bin/codex")];
  expect([claude.find(env), codex.find(env)]).toEqual(programs);
});

test("claude takes any model name only with a custom endpoint", async () => {
  install("bin/claude");
  const choice = { model: "acme/large", effort: null };
  await expect(claude.check(choice, env)).rejects.toThrow('claude has no model "acme/large". Choose one of: fable');
  writeFiles(home.dir, { ".claude/settings.json": '{"env":{"ANTHROPIC_BASE_URL":"http://127.0.0.1:1"}}' });
  await claude.check(choice, env);
});

test("codex keeps the instructions that the user has in CODEX_HOME", async () => {
  install("bin/codex");
  writeFiles(home.dir, { "elsewhere/config.toml": 'developer_instructions = "Theirs."' });
  const { argv } = await codex.launch(spec({ env: { ...env, CODEX_HOME: join(home.dir, "elsewhere") } }));
  expect(argv).toContain('developer_instructions="Theirs.\\n\\nOurs."');
});

describe("claude's record of trust", () => {
  test("keeps a linked file's link, mode and content, under launches at the same time", async () => {
    writeFiles(home.dir, { "dotfiles/state": '\ufeff{"z":1,\r\n"projects":{"/other":{"a":2}}}', "b/file": "" });
    chmodSync(join(home.dir, "dotfiles/state"), 0o640);
    symlinkSync("dotfiles/state", join(home.dir, ".claude.json"));
    const folders = [home.dir, join(home.dir, "b")];
    await Promise.all(folders.map((folder) => trustFolder(folder, env)));
    const trusted = Object.fromEntries(folders.map((folder) => [folder, { hasTrustDialogAccepted: true }]));
    expect(JSON.parse(read("dotfiles/state"))).toEqual({ z: 1, projects: { "/other": { a: 2 }, ...trusted } });
    expect(lstatSync(join(home.dir, ".claude.json")).isSymbolicLink()).toBe(true);
    expect(statSync(join(home.dir, ".claude.json")).mode & 0o777).toBe(0o640);
  });

  test.each(['{"oauthAccount":', "", "[]"])("leaves %j alone", async (text) => {
    writeFiles(home.dir, { ".claude.json": text });
    await trustFolder(home.dir, env);
    expect(read(".claude.json")).toBe(text);
  });

  test("goes into CLAUDE_CONFIG_DIR", async () => {
    await trustFolder(home.dir, { ...env, CLAUDE_CONFIG_DIR: join(home.dir, "own") });
    expect(read("own/.claude.json")).toContain("hasTrustDialogAccepted");
  });
});

test("claude's commands include the user's and the repository's, as people write them", async () => {
  writeFiles(home.dir, {
    ".claude/commands/ship.md": '\ufeff---\r\nargument-hint: [a] [b]\r\ndescription: "Ship: now"\r\n---\r\nGo',
    ".claude/skills/tidy/SKILL.md": "---\nname: tidy\ndescription: >\n  Tidy\n  up\n---\n",
    ".claude/skills/inner/SKILL.md": "---\nuser-invocable: false\n---\n",
    "repo/.claude/commands/db/reset.md": "# Reset the database\n\nMore.",
  });
  symlinkSync("nowhere", join(home.dir, ".claude/commands/dangling.md"));
  const commands = await claude.commands(join(home.dir, "repo"), env);
  const described = Object.fromEntries(commands.map(({ name, description }) => [name, description]));
  expect(described).toMatchObject({ "/ship": "Ship: now", "/tidy": "Tidy up", "/db:reset": "Reset the database" });
  expect(described).toContainKey("/compact");
  expect(described).not.toContainKey("/inner");
});

describe("agents.toml", () => {
  function load(text: string) {
    writeFiles(home.dir, { "agents.toml": text });
    return loadProviders(join(home.dir, "agents.toml"));
  }

  test("need not exist", () => {
    expect([...loadProviders(join(home.dir, "agents.toml")).keys()]).toEqual(["claude", "codex"]);
  });

  test.each([
    ["[mine]\ncommand = [", "agents.toml, line 2"],
    ['[mine]\ncommand = "mine --fast"', "mine.command: write it as a list"],
    ['[mine]\ncommand = ["mine"]\npromt = "file"', 'mine: Unrecognized key: "promt"'],
    ['[mine]\ncommand = ["mine"]\nprompt_flag = "-p"', "mine.prompt_flag: needs prompt"],
    ['[claude]\ncommand = ["mine"]', "claude: is built in"],
  ])("refuses %j", (text, message) => {
    expect(() => load(text)).toThrow(message);
  });

  test("gives the prompt as an argument or a file, and resumes", async () => {
    const program = install("bin/mine");
    const providers = load(`
      a = { command = ["mine", "{id}"], resume = ["~/bin/mine", "-r", "{id}"], prompt = "argument", model_flag = "-m" }
      f = { command = ["mine"], prompt = "file", prompt_flag = "--task" }`);
    const [byArgument, byFile] = [providers.get("a")!, providers.get("f")!];
    const first = await byArgument.launch(spec({ model: "big" }));
    expect(first).toMatchObject({ argv: [program, first.conversationId, "-m", "big", " -a task"], tookPrompt: true });
    const resume = { id: first.conversationId!, transcriptPath: null };
    expect((await byArgument.launch(spec({ resume, prompt: null }))).argv).toEqual([program, "-r", resume.id]);
    await expect(byArgument.launch(spec({ prompt: "x".repeat(200_000) }))).rejects.toThrow('prompt = "file"');

    expect((await byFile.launch(spec())).argv).toEqual([program, "--task", join(home.dir, "session/prompt.md")]);
    expect(read("session/prompt.md")).toBe("-a task");
    await expect(byFile.launch(spec({ resume }))).rejects.toMatchObject({ code: "cannot_resume" });
    await expect(byFile.check({ model: "big", effort: null }, env)).rejects.toMatchObject({ code: "unknown_model" });
  });

  test("a declared program is typed to, and its question answered", async () => {
    install("bin/mine", 'read -r task; printf "Sure? [y/N] "; read -r sure; echo "$sure: $task"; read -r more');
    const provider = load('[mine]\ncommand = ["mine"]').get("mine")!;
    const launch = await provider.launch(spec());
    expect(launch.tookPrompt).toBe(false);
    const terminal = await startTerminal({ ...launch, cwd: home.dir, socketPath: join(home.dir, "sock") });
    try {
      await terminal.type(provider.steerKeys("one\n/two", { asCommand: false, screen: await terminal.screen() }));
      const menu = await until("it asks", async () => {
        const reading = provider.readScreen(await terminal.screen());
        return reading.kind === "menu" ? reading : null;
      });
      await terminal.type(menu.options[0]!.send);
      await until("it has both", async () => (await terminal.text(5)).includes("y: one /two"));
    } finally {
      await terminal.close();
    }
  });
});

// What each provider takes into a sandbox, and what it leaves outside.
import { expect, test } from "bun:test";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/claude";
import { codex } from "../../src/agents/codex/codex";
import { loadProviders } from "../../src/agents/registry";
import { prepareAgentHome } from "../../src/herd/confinement/agent-home";
import { contents } from "../support/worktrees";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";

test("claude gets its settings, key and vendor's hosts, and no other service's secret", () => {
  using user = scratch();
  writeFiles(user.dir, {
    ".claude.json": JSON.stringify({ theme: "dark", mcpServers: { a: { env: "secret" } }, projects: { secret: {} } }),
    ".claude/settings.json": JSON.stringify({ model: "opus", env: { GH_TOKEN: "secret", ANTHROPIC_MODEL: "opus" } }),
    ".claude/.credentials.json": JSON.stringify({ claudeAiOauth: { accessToken: "login" }, mcpOAuth: "secret" }),
  });
  const env = { ...cleanEnv(user.dir), ANTHROPIC_API_KEY: "key", AWS_SECRET_ACCESS_KEY: "secret" };
  const home = prepareAgentHome(join(user.dir, "session"), claude, env);
  const all = JSON.stringify([home.env, contents(home.path)]);
  expect(all).not.toContain("secret");
  for (const kept of ["dark", "ANTHROPIC_MODEL", "login", '"key"']) expect(all).toContain(kept);
  expect(home.hosts).toContain("api.anthropic.com");
});

test("codex gets its own model provider alone", () => {
  using user = scratch();
  const config = `model_provider = "mine"
    [model_providers.mine]\nbase_url = "https://model.example/v1"\nenv_key = "MY_KEY"
    [model_providers.other]\nexperimental_bearer_token = "secret"\nenv_key = "OTHER_KEY"
    [mcp_servers.a.env]\nTOKEN = "secret"`;
  writeFiles(user.dir, { ".codex/config.toml": config });
  const env = { ...cleanEnv(user.dir), MY_KEY: "key", OTHER_KEY: "secret" };
  const home = prepareAgentHome(join(user.dir, "session"), codex, env);
  expect(JSON.stringify([home.env, contents(home.path)])).not.toContain("secret");
  expect(home).toMatchObject({ env: { MY_KEY: "key" }, endpoints: ["https://model.example/v1"], hosts: [] });
});

test("a declared agent gets what its table names", () => {
  using user = scratch();
  writeFiles(user.dir, {
    "agents.toml": `[mine]\ncommand = ["a"]\nsandbox_env = ["KEY"]\nsandbox_hosts = ["a.example"]`,
  });
  const provider = loadProviders(join(user.dir, "agents.toml")).get("mine");
  const home = prepareAgentHome(join(user.dir, "session"), provider, { KEY: "key", OTHER: "secret" });
  expect([home.env, home.hosts]).toEqual([{ KEY: "key" }, ["a.example"]]);
});

test("the next launch writes through no link that the agent left", () => {
  using user = scratch();
  writeFiles(user.dir, { ".bashrc": "mine" });
  const prepare = () => prepareAgentHome(join(user.dir, "session"), claude, cleanEnv(user.dir));
  const { path } = prepare();
  for (const name of ["settings.json", ".claude.json", ".credentials.json"]) {
    rmSync(join(path, name), { force: true });
    symlinkSync(join(user.dir, ".bashrc"), join(path, name));
  }
  prepare();
  expect(readFileSync(join(user.dir, ".bashrc"), "utf8")).toBe("mine");
  expect(Object.values(contents(path)).filter((entry) => entry.startsWith("->"))).toEqual([]);
});

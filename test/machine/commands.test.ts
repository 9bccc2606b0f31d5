// `shepherd diagnose`, `slot` and `service`. Service managers and npm are stand-ins.
import { expect, test } from "bun:test";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { launchd } from "../../src/machine/service/managers";
import { install, uninstall } from "../../src/machine/service/service";
import { cleanEnv, scratch } from "../support/scratch";
import { runCli, SHEPHERD } from "../support/server";
import { until } from "../support/until";
import { standIns, startMachine } from "./support";

test("diagnose reports, caches, and runs a fix by its id", async () => {
  await using machine = await startMachine((home) => ({
    PATH: standIns(
      join(home, "stand-ins"),
      {
        gh: 'echo x >> "$HOME/gh-calls"; exit 1',
        tailscale: "echo 'failed to connect to local tailscaled' >&2; exit 1",
        codex: "exit 9",
        npm: `[ -e "$HOME/online" ] || { echo offline >&2; exit 1; }; cp "$0" "$HOME/stand-ins/claude"; echo '#!/bin/sh\necho 9.9.9' > "$HOME/stand-ins/claude"`,
      },
      "/usr/bin:/bin",
    ),
  }));
  const { server } = machine;
  const found = await server.cli(["diagnose"]);
  const keys = found.json.checks.map((check: { hintKey: string }) => check.hintKey.replace("diagnostics_hint_", ""));
  expect([found.code, found.json.overall]).toEqual([0, "error"]);
  expect(keys).toEqual(expect.arrayContaining(["git_ok", "git_mergetree_ok", "gh_logged_out", "claude_missing"]));
  expect(keys).toEqual(expect.arrayContaining(["codex_broken", "tailscale_unchecked", "backups_none_yet"]));
  const { text } = await server.cliOnTerminal(["diagnose"]);
  expect(text).toContain("`shepherd diagnose fix claude`: npm install --global @anthropic-ai/claude-code");
  expect(readFileSync(join(server.home, "gh-calls"), "utf8")).toBe("x\nx\n");

  const fix = (id: string) => server.cli(["diagnose", "fix", id]);
  expect([(await fix("nonsense")).code, (await fix("git")).code, (await fix("claude")).code]).toEqual([6, 6, 8]);
  writeFileSync(join(server.home, "online"), "");
  expect((await fix("claude")).json).toMatchObject({ id: "claude", state: "ok", hint: "9.9.9" });
  expect((await fix("backups")).json.state).toBe("ok");
});

test("slot run gives the command's exit code, or 75, and holds the slot while its processes last", async () => {
  await using machine = await startMachine({ SHEPHERD_HEAVY_SLOTS: "1" });
  const { server, api } = machine;
  const run = (...words: string[]) => server.cli(["slot", "run", "--", ...words], { stdin: "typed" });
  expect(await run("sh", "-c", 'cat; echo " $0"', "--json")).toMatchObject({ code: 0, stdout: "typed --json\n" });
  expect((await run("kill -9 $$")).code).toBe(137);
  expect((await run("no-such-program", "x")).code).toBe(127);
  expect((await run(`${SHEPHERD} slot run -- echo nested`)).stdout).toBe("nested\n");

  await run("(until [ -e gate ] || [ ! -e .shepherd ]; do sleep 0.05; done) >/dev/null 2>&1 &");
  const refused = await run("touch ran");
  expect([refused.code, existsSync(join(server.home, "ran"))]).toEqual([75, false]);
  expect(refused.stderr).toContain("run it again later");
  expect((await server.cli(["slot"])).json.jobs).toMatchObject([{ state: "lingering" }]);
  writeFileSync(join(server.home, "gate"), "");
  await until("the slot is free", async () => (await api.call("GET /api/heavy-slot")).jobs.length === 0);
});

test.if(process.platform === "linux")(
  "service install writes a unit that spares agents, with the user's PATH",
  async () => {
    using folder = scratch();
    const log = 'echo "${0##*/} $*" >> "$HOME/calls"';
    const programs = { systemctl: `${log}; [ "$2" != is-active ]`, loginctl: log };
    const PATH = standIns(join(folder.dir, 'my "bin" 100%'), programs);
    const env = { ...cleanEnv(folder.dir), PATH, SHEPHERD_PORT: "7444", SHEPHERD_PASSWORD: "hunter2" };
    const installed = await runCli(env, ["service", "install"]);
    const unit = readFileSync(join(folder.dir, ".config/systemd/user/shepherd.service"), "utf8");
    expect(unit).toContain(`ExecStart="${packageRoot}/bin/shepherd" "serve"`);
    expect(unit).toContain(`Environment="PATH=${folder.dir}/my \\"bin\\" 100%%:`);
    for (const line of ['Environment="SHEPHERD_PORT=7444"', "KillMode=process", "OOMPolicy=continue"])
      expect(unit).toContain(line);
    expect(unit).not.toContain("hunter2");
    expect(installed.stderr).toContain("does not get SHEPHERD_PASSWORD");
    expect((await runCli(env, ["service"])).json).toMatchObject({ installed: true, running: false });
    for (const action of ["restart", "uninstall"]) expect((await runCli(env, ["service", action])).code).toBe(0);
    expect((await runCli(env, ["service", "restart"])).code).toBe(5);
    const calls = readFileSync(join(folder.dir, "calls"), "utf8").replace(/systemctl --user | shepherd.service/g, "");
    expect(calls.replace(/is-active.*\n/g, "")).toBe(
      "daemon-reload\nenable\nrestart\nloginctl --no-ask-password enable-linger\nrestart\ndisable --now\n",
    );
  },
);

test("the launchd agent leaves its process group running", async () => {
  using folder = scratch();
  const PATH = standIns(join(folder.dir, "a&b"), { launchctl: 'echo "$1" >> "$HOME/calls"' });
  const env = { HOME: folder.dir, PATH };
  const manager = launchd(env);
  await install(manager, env);
  const plist = readFileSync(manager.file, "utf8");
  expect(plist).toContain("<key>AbandonProcessGroup</key><true/>");
  expect(plist).toContain(`<key>PATH</key><string>${folder.dir}/a&amp;b:`);
  await uninstall(manager, env);
  expect(readFileSync(join(folder.dir, "calls"), "utf8")).toBe("print\nbootout\nbootstrap\nbootout\n");
  expect(existsSync(manager.file)).toBe(false);
});

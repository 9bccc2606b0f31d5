import { expect, test } from "bun:test";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { PROVIDERS, startHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { until } from "../support/until";

test("with no hooks, transcripts give the receipts; with auto-revive, a stranded session comes back", async () => {
  await using herd = await startHerd({ env: { SHEPHERD_HOOKS_INGEST: "0", SHEPHERD_AUTO_REVIVE: "1" } });
  for (const agentProvider of PROVIDERS) {
    const { id } = await herd.start("SAY: no hooks", { agentProvider });
    const { terminalId } = await herd.rested(id);
    const { host } = await herd.pids(id);
    await herd.server.kill9();
    process.kill(host, "SIGKILL");
    await herd.server.restart();
    await herd.when(id, (session) => session.terminalId > terminalId && session.liveness === "alive");
    await herd.steer(id, "SAY: revived");
    await herd.rested(id);
    expect(await herd.said(id)).toEqual(["no hooks", "revived"]);
    expect((await herd.steers(id)).map((steer) => steer.state)).toEqual(["delivered", "delivered"]);
  }
});

test("a dialog with a harmful default gets no Enter, and the task is kept", async () => {
  await using herd = await startHerd();
  const stateFile = join(herd.server.home, ".claude.json");
  await Bun.write(
    stateFile,
    JSON.stringify({ ...JSON.parse(readFileSync(stateFile, "utf8")), customApiKeyResponses: undefined }),
  );
  const { id } = await herd.start("SAY: the task survived");
  const { options } = await herd.menu(id);
  expect(await herd.show(id)).toMatchObject({ phase: "needs_input", pendingSteers: 1 });
  expect(options.map((option) => option.label)).toContain("Yes");
  await herd.api.call("POST /api/sessions/:id/answer", { params: { id }, body: { answer: "yes" } });
  await herd.rested(id);
  expect(await herd.said(id)).toEqual(["the task survived"]);

  rmSync(join(herd.server.home, "agent-bin/codex"));
  await expect(herd.start("x", { agentProvider: "codex" })).rejects.toThrow(/codex.*agent-bin/s);
});

test("a declared CLI works by its output, and its steers read sent", async () => {
  await using herd = await startHerd();
  const script = 'while printf "> " && read -r line; do echo "$line" >> heard; echo "heard it"; done';
  writeFiles(herd.server.stateDir, {
    "agents.toml": `[parrot]\ncommand = ["sh", "-c", '${script}']\nprompt = "typed"\n`,
  });
  const { id, worktreePath } = await herd.start("the task", { agentProvider: "parrot" });
  await herd.steer(id, "a steer");
  expect(await herd.rested(id)).toMatchObject({ phase: "idle" });
  expect((await herd.steers(id)).map((steer) => steer.state)).toEqual(["sent", "sent"]);
  expect(readFileSync(join(worktreePath, "heard"), "utf8")).toBe("the task\na steer\n");

  const variants = [{ agentProvider: "parrot" }, { agentProvider: "claude", model: "haiku" }];
  const { sessions } = await herd.api.call("POST /api/sessions/variants", {
    body: { repoPath: herd.repo, prompt: "two ways", variants },
  });
  expect(sessions.map(({ name, variantGroup }) => [name, variantGroup])).toEqual([
    ["two-ways", sessions[0]?.id],
    ["two-ways-2", sessions[0]?.id],
  ]);

  await herd.api.call("POST /api/sessions/:id/shell", { params: { id } });
  using shell = await herd.viewer(id, "shell=1");
  shell.send("touch from-the-shell\r");
  await until("the shell works in the worktree", () => Bun.file(join(worktreePath, "from-the-shell")).exists());
});

// Runs every command that the skill shows, as an agent would: in a shell, with a session's key.
import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { run } from "../../src/base/subprocess";
import { createProgram } from "../../src/cli/program";
import { EXIT_CODES } from "../../src/herd/commands/wait-states";
import { startHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { SHEPHERD } from "../support/server";

const skill = readFileSync(join(packageRoot, "skills/shepherd-cli/SKILL.md"), "utf8");
const lines = skill.match(/^shepherd .*/gm);

test("the skill's commands work for an agent, and the rest is refused", async () => {
  await using herd = await startHerd();
  const parent = await herd.start("Lead the work");
  const env = { ...herd.server.env, ...herd.sessionEnv(parent.id) };
  env.PATH = `${dirname(SHEPHERD)}:${env.PATH}`;
  const asAgent = (line) => run(["sh", "-c", line], { env, cwd: parent.worktreePath });
  writeFiles(parent.worktreePath, { "prompt.md": "Review the parser" });

  const isStart = (line) => line.startsWith("shepherd new");
  const children = [];
  for (const line of lines.filter(isStart)) children.push(JSON.parse((await asAgent(line)).stdout));
  expect(children).toMatchObject([
    { parentId: parent.id, repoPath: herd.repo, baseBranch: "main" },
    { parentId: parent.id, baseBranch: parent.branch },
  ]);
  for (const line of lines.filter((line) => !isStart(line))) {
    const { code, stderr } = await asAgent(line.replace("TASK-07", children[0].desig));
    expect([line, code, stderr]).toEqual([line, line.includes(" wait ") ? EXIT_CODES.idle : 0, ""]);
  }

  const other = children[1].desig;
  for (const line of [`answer ${other} 1`, "archive 1", "halt --yes", "settings", "tokens create mine", "password"]) {
    expect([line, (await asAgent(`shepherd ${line}`)).code]).toEqual([line, 4]);
  }
});

test("the skill's exit codes are those of wait", () => {
  const rows = [...skill.matchAll(/^\| (\d+) +\| `(\S+)`/gm)].map(([, code, state]) => [state, Number(code)]);
  expect(rows.length).toBeGreaterThan(0);
  expect({ ...EXIT_CODES, timeout: 9 }).toMatchObject(Object.fromEntries(rows));
});

test("every command and flag has help", () => {
  const unexplained = (command) => [
    ...command.options.filter((it) => !it.description).map((it) => it.name()),
    ...(command.description() ? [] : [command.name()]),
    ...command.commands.filter((child) => child.name() !== "__complete").flatMap(unexplained),
  ];
  expect(unexplained(createProgram().program)).toEqual([]);
});

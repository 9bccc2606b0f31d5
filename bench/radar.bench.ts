import { statSync } from "node:fs";
import { join } from "node:path";
import { startHerd } from "../test/support/herd";
import { commitFiles, gitSync, writeFiles } from "../test/support/scratch";
import { until } from "../test/support/until";
import { type Figure, percentile, timeMs } from "./measure";

const WORKTREES = 20;
const FILES = 5000;
const DIRTY = 20;
const ROUNDS = 7;

const nameOf = (n: number) => `src/part${n % 100}/file${n}.txt`;
const textOf = (n: number) => Array.from({ length: 200 }, (_, line) => `line ${line} of file ${n}\n`).join("");

export default async function radarFigures(): Promise<Figure[]> {
  await using herd = await startHerd({
    files: Object.fromEntries(Array.from({ length: FILES }, (_, n) => [nameOf(n), textOf(n)])),
  });
  writeFiles(herd.server.stateDir, {
    "agents.toml": '[cat]\ncommand = ["sh", "-c", "echo ready; exec cat"]\nprompt = "typed"\n',
  });
  const conflicts = () => herd.api.call("GET /api/conflicts");

  // The worst case: all change the same files, each on a line of its own, so every pair has to be merged.
  const dirty = (line: number) =>
    Object.fromEntries(
      Array.from({ length: DIRTY }, (_, n) => [nameOf(n), textOf(n).replace(`line ${line * 5} `, "changed ")]),
    );
  const news = Object.fromEntries(Array.from({ length: ROUNDS }, (_, n) => [`new${n}.txt`, "theirs\n"]));
  const agent = await herd.start("SAY: ready");
  writeFiles(agent.worktreePath, dirty(0));
  for (let n = 1; n < WORKTREES; n++) {
    const { id, worktreePath } = await herd.start("task", { name: `task ${n}`, agentProvider: "cat" });
    writeFiles(worktreePath, { ...dirty(n), ...news });
    await herd.steer(id, "go on");
  }
  for (const { id } of await herd.api.call("GET /api/sessions")) await herd.rested(id);
  await herd.steer(agent.id, "SAY: again");
  await herd.rested(agent.id);

  using events = await herd.server.events();
  const heardAt = new Map<string, number>();
  events.socket.addEventListener("message", ({ data }) => {
    if (!data.includes("conflicts:changed")) return;
    const own = JSON.parse(data).data.conflicts.filter(({ a }) => a === agent.desig);
    for (const { b, files } of own) {
      for (const key of files.map((file) => `${b === "base"} ${file}`))
        heardAt.set(key, heardAt.get(key) ?? Date.now());
    }
  });
  const [edits, moves, statuses]: number[][] = [[], [], []];
  for (const name of Object.keys(news)) {
    const path = join(agent.worktreePath, name);
    await herd.steer(agent.id, `TOOL: Write ${JSON.stringify({ file_path: path, content: "mine\n" })}\nHOLD: ${name}`);
    edits.push((await until("the warning", () => heardAt.get(`false ${name}`))) - statSync(path).mtimeMs);
    herd.model.release(name);
    await herd.rested(agent.id);
    statuses.push(await timeMs(() => gitSync(agent.worktreePath, "--no-optional-locks", "status", "--porcelain")));
  }
  for (const name of Object.keys(news).slice(0, 3)) {
    commitFiles(herd.repo, { [name]: "upstream\n" });
    const movedAt = Date.now();
    moves.push((await until("the warning", () => heardAt.get(`true ${name}`))) - movedAt);
  }
  if ((await conflicts()).length !== 2 * WORKTREES - 1) throw new Error("the radar missed a conflict");

  const status = percentile(statuses, 0.5);
  const spread = (times: number[]) =>
    `p50 ${percentile(times, 0.5).toFixed(0)} ms, worst ${percentile(times, 1).toFixed(0)} ms`;
  const baseline = `one \`git status\`: ${status.toFixed(0)} ms`;
  return [
    {
      name: "Claude's edit to radar warning; 20 worktrees, 5,000 files",
      value: spread(edits),
      baseline,
      target: "≤ 1 s",
    },
    { name: "A move of the base to radar warning; the same", value: spread(moves), baseline },
  ];
}

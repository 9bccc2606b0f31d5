// What a sandbox adds to a start, to a transfer, and to the server's work on a worktree.
import { join } from "node:path";
import { run } from "../src/base/subprocess";
import { createWorkspace } from "../src/herd/worktree/create";
import { diffSize } from "../src/herd/worktree/diff";
import { enclosure } from "../src/herd/worktree/enclosure";
import { snapshotWorktree } from "../src/herd/worktree/snapshot";
import { inSandbox, type Program } from "../src/sandbox/sandbox";
import { packageMounts, userTools } from "../src/sandbox/tools";
import { cleanEnv, writeFiles } from "../test/support/scratch";
import { sample } from "../test/support/worktrees";
import { type Figure, percentile, timeMs } from "./measure";

const DOWNLOAD_BYTES = 200 << 20;
const FILES = 2000;

async function compare(
  name: string,
  baseline: string,
  rounds: number,
  ours: () => unknown,
  theirs: () => unknown,
): Promise<Figure> {
  const [a, b]: [number[], number[]] = [[], []];
  for (let round = 0; round < rounds; round++) {
    a.push(await timeMs(ours));
    b.push(await timeMs(theirs));
  }
  const [mine, other] = [percentile(a, 0.5), percentile(b, 0.5)];
  const value = `${(mine / other).toFixed(2)}x (+${(mine - other).toFixed(0)} ms)`;
  return { name, value, baseline: `${baseline}: ${other.toFixed(0)} ms` };
}

async function succeed({ argv, env }: Program): Promise<void> {
  const { code, stderr } = await run(argv, { env });
  if (code !== 0) throw new Error(stderr);
}

export default async function (): Promise<Figure[]> {
  using repo = sample(Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`src/${n % 50}/${n}.ts`, `${n}\n`])));
  const tools = userTools(cleanEnv(repo.dir));
  const body = new Uint8Array(DOWNLOAD_BYTES);
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response(body) });
  const egress = { socketDir: join(repo.dir, "network"), hosts: [], services: [`127.0.0.1:${server.port}`] };
  const against = (name: string, rounds: number, argv: string[], network?: typeof egress): Promise<Figure> => {
    const confined = async (): Promise<void> => {
      const mounts = [...userTools(cleanEnv(repo.dir)).mounts, ...packageMounts()];
      await succeed(await inSandbox({ cwd: "/", mounts, hidden: [], egress: network }, { argv, env: tools.env }));
    };
    return compare(name, `${argv[0]} unconfined`, rounds, confined, () => succeed({ argv, env: tools.env }));
  };
  const figures = [
    { ...(await against("Start under standard", 30, ["true"])), target: "≤ +50 ms" },
    { ...(await against("Start under autonomous", 30, ["true"], egress)), target: "≤ +50 ms" },
    await against("200 MB through the proxy", 5, ["curl", "-sSfo", "/dev/null", `${server.url}`], egress),
  ];

  const open = await repo.start("open");
  const closed = { ...(await repo.plan("closed")), confined: enclosure(() => ({ ...tools, hidden: [] })) };
  await createWorkspace(closed, { copy: [] });
  for (const [name, work] of Object.entries({ Checkpoint: snapshotWorktree, "Diff size": diffSize })) {
    const [ours, theirs] = [closed, open].map((task) => () => {
      writeFiles(task.path, { edited: crypto.randomUUID() });
      return work(task);
    }) as [() => unknown, () => unknown];
    figures.push(await compare(`${name} of ${FILES} confined files`, "unconfined", 7, ours, theirs));
  }
  return figures;
}

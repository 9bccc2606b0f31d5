import { join } from "node:path";
import { bunCommand } from "../src/base/programs";
import { makeRepo } from "../test/support/scratch";
import { SHEPHERD, startServer } from "../test/support/server";
import { type Figure, percentile, startTime, timeMs } from "./measure";

const SESSIONS = 20;
const REQUESTS = 1000;
const BARE_SERVER = `console.log(Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => Response.json({}) }).url.href)`;

export default async function cliBench(): Promise<Figure[]> {
  await using server = await startServer();
  const { env } = server;
  const figures = [
    await startTime("`shepherd status`, whole process", [SHEPHERD, "status"], { env, target: "≤ 1.0x" }),
  ];
  for (let n = 0; n < SESSIONS; n++) {
    const repoPath = makeRepo(join(server.home, `repo-${n}`));
    await server.api.call("POST /api/sessions", { body: { repoPath, terminal: true } });
  }
  figures.push(
    await startTime(`\`shepherd sessions list\`, ${SESSIONS} sessions`, [SHEPHERD, "sessions", "list"], { env }),
  );

  const headers = { authorization: `Bearer ${server.token}` };
  const [ours, bare]: [number[], number[]] = [[], []];
  const bareServer = Bun.spawn(bunCommand("-e", BARE_SERVER), { env });
  try {
    const bareUrl = new TextDecoder().decode((await bareServer.stdout.getReader().read()).value).trim();
    const get = (url: string): Promise<number> => timeMs(async () => (await fetch(url, { headers })).json());
    for (let n = 0; n < REQUESTS; n++) {
      ours.push(await get(`${server.url}/api/me`));
      bare.push(await get(bareUrl));
    }
  } finally {
    bareServer.kill();
  }
  const [a, b] = [percentile(ours, 0.5) * 1000, percentile(bare, 0.5) * 1000];
  const baseline = `bare Bun.serve: ${b.toFixed(0)} µs`;
  return [
    ...figures,
    { name: "An authenticated request, p50", value: `${(a / b).toFixed(2)}x (${a.toFixed(0)} µs)`, baseline },
  ];
}

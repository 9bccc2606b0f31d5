// Up Next over many repositories, and how soon the drain fills a freed slot.
import { startIntake, type TestIntake } from "../test/intake/issues-support";
import { addIssue } from "../test/support/github/issues";
import { gitSync, makeRepo } from "../test/support/scratch";
import { type Figure, percentile, timeMs } from "./measure";

const [REPOS, ISSUES, LATENCY_MS] = [50, 200, 100];

async function freedSlot({ addRepo, api, herd }: TestIntake): Promise<Figure> {
  const { repo, configure, sessionOf, statusWhen } = await addRepo("drained");
  for (let count = 0; count < 4; count++) addIssue(repo, { labels: ["shepherd:auto"] });
  using events = await herd.server.events();
  await configure({ autoDrainEnabled: true });
  const samples: number[] = [];
  for (const number of [1, 2, 3]) {
    const { id } = await sessionOf(number);
    await Promise.all([herd.rested(id), statusWhen("cap")]);
    const archived = api.call("DELETE /api/sessions/:id", { params: { id } });
    await events.next(({ event }) => event === "session:archived");
    samples.push(
      await timeMs(() => events.next(({ event, data }) => event === "session:new" && data.issueNumber === number + 1)),
    );
    await archived;
  }
  await configure({ autoDrainEnabled: false, hidden: true });
  return {
    name: "Freed slot to the next sandboxed agent",
    value: `${percentile(samples, 0.5).toFixed(0)} ms`,
    target: "1000 ms",
  };
}

async function upNext({ github, herd, api }: TestIntake): Promise<Figure[]> {
  const { server } = herd;
  for (let index = 0; index < REPOS; index++) {
    const repo = github.repo(`owner/repo-${index}`);
    gitSync(makeRepo(`${server.home}/many/${index}`), "remote", "add", "origin", `https://github.com/${repo.name}.git`);
    for (let count = 0; count < ISSUES; count++)
      addIssue(repo, { body: "Words. ".repeat(100), labels: count % 5 ? [] : ["bug"] });
  }
  // The stand-in takes longer to run these queries than the server to use their answers, so they are replayed.
  const answers = new Map<string, string>();
  using replay = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const [body, due] = [await request.text(), Bun.sleep(LATENCY_MS)];
      const ask = async () =>
        (await fetch(`${github.url}/graphql`, { method: "POST", headers: request.headers, body })).text();
      answers.set(body, answers.get(body) ?? (await ask()));
      await due;
      return new Response(answers.get(body), { headers: { "content-type": "application/json" } });
    },
  });
  const env = { GITHUB_API_URL: replay.url.origin, GITHUB_GRAPHQL_URL: `${replay.url.origin}/graphql` };
  const refresh = () => api.call("POST /api/up-next/refresh", { query: { wait: true } });
  await server.restart(env);
  await refresh();
  await server.restart(env);
  const [first, again] = [await timeMs(refresh), await timeMs(refresh)];
  const { sections = [] } = (await api.call("GET /api/up-next", { query: { peek: true } })) ?? {};
  if (sections.flatMap(({ items }) => items).length !== REPOS * ISSUES) throw new Error("issues are missing");
  const headers = { authorization: `Bearer ${server.token}` };
  const reads: number[] = [];
  for (let round = 0; round < 30; round++) {
    reads.push(await timeMs(async () => (await fetch(`${server.url}/api/up-next?peek=1`, { headers })).bytes()));
  }
  const ratio = (ms: number): string => `${(ms / LATENCY_MS).toFixed(1)}x (${ms.toFixed(0)} ms)`;
  const [size, baseline] = [`${REPOS} repositories of ${ISSUES} issues`, `one request: ${LATENCY_MS} ms`];
  return [
    { name: `Up Next, ${size}, first read`, value: ratio(first), baseline, target: "30x" },
    { name: "The same, again", value: ratio(again), baseline, target: "30x" },
    { name: "Its requests", value: String(answers.size) },
    { name: "Its cached read", value: `${percentile(reads, 0.5).toFixed(1)} ms`, target: "10 ms" },
  ];
}

export default async function (): Promise<Figure[]> {
  const intake = await startIntake();
  try {
    return [await freedSlot(intake), ...(await upNext(intake))];
  } finally {
    await intake.stop();
  }
}

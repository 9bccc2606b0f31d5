import { PrWatcher } from "../src/forge/watcher";
import { openGitHub, readWithEvidence } from "../test/forge/open-github";
import { fakeClock } from "../test/support/clock";
import { largePr } from "../test/support/github/large-pr";
import { startGitHub } from "../test/support/github/server";
import { scratch } from "../test/support/scratch";
import { type Figure, timeMs } from "./measure";

const LATENCY_MS = 100;
const IDLE_PRS = 50;

async function largePrFigures(annotatedChecks: number): Promise<Figure[]> {
  using github = startGitHub();
  using cache = scratch();
  github.addPr(largePr({ annotatedChecks }));
  // The stand-in builds its schema at the first query.
  await (await openGitHub(github)).readHeader(42);
  github.latencyMs = LATENCY_MS;
  const read = async () => {
    github.resetStats();
    const ms = await timeMs(async () => readWithEvidence(await openGitHub(github, { cacheDir: cache.dir }), 42));
    return { ...github.stats(), ms: ms.toFixed(0) };
  };
  const [first, repeat] = [await read(), await read()];
  const name = `Large PR, ${annotatedChecks} annotated checks`;
  return [
    {
      name: `${name}: sequential round trips, logs included`,
      value: `${first.roundTrips} (${first.requests} requests, ${first.points} points, ${first.ms} ms)`,
      baseline: `pr-shepherd 0.37, as recorded: ${annotatedChecks > 0 ? 47 : 12}`,
      target: "≤ 4",
    },
    {
      name: `${name}: requests on an unchanged repeat`,
      value: `${repeat.requests} (${repeat.logDownloads} logs, ${repeat.roundTrips} round trips, ${repeat.ms} ms)`,
      baseline: annotatedChecks > 0 ? undefined : "pr-shepherd 0.37, as recorded: 28, 5 MB of logs",
      target: "≤ 6, no log",
    },
  ];
}

/** On a simulated clock. Each hour holds a full read of every PR. */
async function watcherFigures(): Promise<Figure[]> {
  const clock = fakeClock();
  using github = startGitHub({ now: clock.now });
  const forge = await openGitHub(github, { clock });
  const watcher = new PrWatcher({ clock });
  const prs = Array.from({ length: IDLE_PRS }, () => github.addPr({ checks: [{ name: "test" }] }));
  let heardAt = 0;
  for (const { number } of prs) watcher.watch(forge, number, () => (heardAt = clock.now()));
  const tick = async () => {
    await watcher.idle();
    clock.advance(1000);
    await watcher.idle();
  };
  const hour = async () => {
    github.resetStats();
    for (let second = 0; second < 3600; second++) await tick();
    return github.stats().points;
  };
  const [first, second] = [await hour(), await hour()];

  // The worst moment for a change is just after a probe.
  for (github.resetStats(); github.requests.length === 0; ) await tick();
  const changedAt = clock.now();
  prs[0].checks[0].conclusion = "FAILURE";
  while (heardAt <= changedAt && clock.now() < changedAt + 3600_000) await tick();
  watcher.close();
  return [
    {
      name: `GraphQL points an hour for ${IDLE_PRS} idle PRs: first hour, second hour`,
      value: `${first}, ${second}`,
      baseline: "pr-shepherd 0.37, as recorded: 6,000 at 60 s",
      target: "≤ 400",
    },
    {
      name: "Longest wait until a check's result is seen",
      value: `${(heardAt - changedAt) / 1000} s`,
      target: "≤ 30 s",
    },
  ];
}

export default async function (): Promise<Figure[]> {
  return [...(await largePrFigures(0)), ...(await largePrFigures(40)), ...(await watcherFigures())];
}

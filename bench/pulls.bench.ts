import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { hostOnGitHub } from "../test/support/github/git";
import { startGitHub } from "../test/support/github/server";
import { startHerd } from "../test/support/herd";
import { pullHelpers, WEBHOOK_SECRET } from "../test/support/pulls";
import { cleanEnv, scratch } from "../test/support/scratch";
import { until } from "../test/support/until";
import { type Figure, percentile, timeMs } from "./measure";

const WEBHOOKS = 20;
const VERDICTS = 3;

export default async function (): Promise<Figure[]> {
  using github = startGitHub();
  using shims = scratch();
  const gitLog = `${shims.dir}/git.log`;
  mkdirSync(`${shims.dir}/bin`);
  writeFileSync(`${shims.dir}/bin/git`, `#!/bin/sh\necho >> ${gitLog}\nexec ${Bun.which("git")} "$@"\n`, {
    mode: 0o755,
  });
  await using herd = await startHerd({ env: { ...github.env, SHEPHERD_WEBHOOK_SECRET: WEBHOOK_SECRET } });
  await herd.server.restart({ PATH: `${shims.dir}/bin:${herd.server.env.PATH ?? cleanEnv("").PATH}` });
  const { configure, prWhen, webhook, withPr } = pullHelpers(herd);
  const { repo } = hostOnGitHub(github, herd.repo, { ci: () => [{ name: "test" }] });
  const localRepo = await herd.addRepo("local");
  for (const path of [herd.repo, localRepo]) await configure(path, { criticEnabled: false, autoAddressEnabled: true });
  const { id, params, pr } = await withPr({ "a.txt": "a\n" });
  await withPr({ "a.txt": "a\n" }, { repoPath: localRepo });
  using events = await herd.server.events();

  const verdicts: number[] = [];
  for (let round = 0; round < VERDICTS; round++) {
    herd.model.role("critic", { summary: "A gap.", findings: [{ text: `Finding ${round}` }] });
    await herd.api.call("POST /api/sessions/:id/review-pr", { params });
    const steer = await until("it is steered", async () =>
      (await herd.steers(id)).find(({ text }) => text.includes(`Finding ${round}`)),
    );
    const ends = (await herd.api.call("GET /api/jobs")).map(({ endedAt }) => endedAt ?? 0);
    verdicts.push(steer.createdAt - Math.max(...ends));
    await herd.rested(id);
  }

  // From here on the stand-in's own git would be most of what is timed.
  await prWhen(id, (it) => it.stale === null);
  repo.git = undefined;
  const seen = (title: string) =>
    new Promise<void>((resolve) => {
      Object.assign(repo.prs[0] ?? {}, { title });
      const look = ({ data }: MessageEvent) => void (data.includes(`"title":"${title}"`) && resolve());
      events.socket.addEventListener("message", look);
    });
  const delivery = { repository: { full_name: "owner/repo" }, pull_request: { number: pr.number } };
  const hooks: number[] = [];
  for (let round = 0; round < WEBHOOKS; round++)
    hooks.push(await timeMs(() => Promise.all([seen(`Title ${round}`), webhook(delivery)])));

  // One round of the watcher first, so that the timed change comes at the worst moment.
  await seen("Before");
  const gitRuns = () => readFileSync(gitLog, "utf8").length;
  const runsBefore = gitRuns();
  const quiet = await timeMs(() => seen("After"));

  const spread = (samples: number[]) =>
    `median ${percentile(samples, 0.5).toFixed(0)} ms, worst ${Math.max(...samples).toFixed(0)} ms`;
  return [
    {
      name: "Critic's verdict stored to its steer queued",
      value: spread(verdicts),
      baseline: "the replaced tool, by its rules: up to 15 s",
      target: "≤ 200 ms",
    },
    { name: "Outside change to a PR on /events, with a webhook", value: spread(hooks), target: "≤ 1 s" },
    {
      name: "The same with no webhook, at the worst moment",
      value: `${(quiet / 1000).toFixed(1)} s`,
      baseline: "the replaced tool, by its rules: 120–300 s",
      target: "≤ 30 s",
    },
    {
      name: "Runs of git meanwhile, with a GitHub PR and a local one open",
      value: String(gitRuns() - runsBefore),
      target: "0",
    },
  ];
}

// The PR engine through its CLI, against the stand-in GitHub. Baselines are pr-shepherd 0.37's on the same PRs.
import { PR_SHEPHERD, workspace } from "../test/pr/harness";
import { largePr } from "../test/support/github/large-pr";
import { until } from "../test/support/until";
import { type Figure, startTime } from "./measure";

const LATENCY_MS = 100;
const IDLE_PRS = 50;
const PROBES_AN_HOUR = 3600 / 30;

async function large(annotatedChecks: number) {
  using space = workspace({ latencyMs: LATENCY_MS });
  space.github.addPr(largePr({ annotatedChecks }));
  const run = async () => {
    space.github.resetStats();
    const { out, code, err } = await space.run("42", "--debounce", "0");
    if (code !== 12) throw new Error(`exit ${code}: ${err}`);
    return { ...space.github.stats(), bytes: Buffer.byteLength(out) };
  };
  return { first: await run(), repeat: await run() };
}

/** Polls fast, and scales the probes to one every 30 s. The full reads at the start stand for the hourly one. */
async function idlePoints() {
  using space = workspace();
  const { github, cwd, env } = space;
  const prs = Array.from({ length: IDLE_PRS }, () =>
    github.addPr({ checks: [{ name: "test", status: "IN_PROGRESS" }] }),
  );
  const argv = [PR_SHEPHERD, ...prs.map(({ number }) => String(number)), "--interval", "0.05s", "--until-terminal"];
  const child = Bun.spawn(argv, { cwd, env, stdout: "ignore", stderr: "pipe" });
  let progress = "";
  void child.stderr.pipeTo(new WritableStream({ write: (chunk) => void (progress += Buffer.from(chunk)) }));
  const ticks = () => progress.split("\n").length - 1;
  await until("ten idle ticks", () => ticks() >= 10);
  const idle = github.requests.slice();
  const isProbe = ({ name }) => name === "Probe";
  const points = (requests) => requests.reduce((sum, request) => sum + request.points, 0);
  const probes = idle.filter(isProbe);
  const perTick = Math.round(points(probes) / ticks());
  const fullReads = points(idle) - points(probes);
  prs[0].checks = [{ name: "test", conclusion: "FAILURE" }];
  await until("the change is seen", () => progress.includes("failing-checks"));
  child.kill();
  await child.exited;
  return perTick * PROBES_AN_HOUR + fullReads;
}

export default async function (): Promise<Figure[]> {
  const [plain, annotated] = [await large(0), await large(40)];
  using space = workspace();
  const { cwd, env } = space;
  space.github.addPr({ state: "MERGED" });
  return [
    {
      name: "Large PR: sequential round trips; with 40 annotated checks",
      value: `${plain.first.roundTrips}; ${annotated.first.roundTrips}`,
      baseline: "12; 47",
      target: "≤ 4",
    },
    {
      name: "Large PR: requests on an unchanged repeat",
      value: `${plain.repeat.requests}, ${plain.repeat.logDownloads} logs`,
      baseline: "28, 5 MB of logs",
      target: "≤ 6, no log",
    },
    {
      name: "Large PR: text output",
      value: `${(Math.max(plain.first.bytes, annotated.first.bytes) / 1000).toFixed(1)} KB`,
      baseline: "130 KB",
      target: "≤ 40 KB",
    },
    {
      name: `GraphQL points in the first hour, ${IDLE_PRS} idle PRs polled every 30 s`,
      value: String(await idlePoints()),
      baseline: "6,000 at 60 s",
      target: "≤ 400",
    },
    await startTime("pr-shepherd --help", [PR_SHEPHERD, "--help"], { env, cwd, target: "≤ 1.0x" }),
    await startTime("pr-shepherd iterate, a merged PR", [PR_SHEPHERD, "iterate", "42"], { env, cwd }),
  ];
}

// Reading a 200 MB transcript of each agent, and the cost of one hook.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { HOOK_COMMAND } from "../src/agents/hooks";
import { builtInProviders } from "../src/agents/registry";
import { packageRoot } from "../src/base/bundles";
import { cleanEnv, scratch, writeFiles } from "../test/support/scratch";
import { type Figure, startTime, timeMs } from "./measure";

const TRANSCRIPT_BYTES = 200e6;
/** The output of a tool, which is most of a real transcript. */
const TOOL_OUTPUT = JSON.stringify('  const line = read("a file");\n'.repeat(600));

/** The captured transcript over and over, with a file's worth of output from its tool. */
async function writeTranscript(id: string, path: string) {
  const sample = readFileSync(join(packageRoot, "test/agents/fixtures", id, "transcript.jsonl"), "utf8");
  const round = Buffer.from(sample.replace(/"(stdout|aggregated_output)":""/, (_, key) => `"${key}":${TOOL_OUTPUT}`));
  await Bun.write(path, Buffer.alloc(Math.ceil(TRANSCRIPT_BYTES / round.length) * round.length, round));
}

async function longestStallMs(work: () => Promise<unknown>) {
  let [longest, last] = [0, performance.now()];
  const timer = setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  }, 1);
  await work();
  clearInterval(timer);
  return longest;
}

export default async function (): Promise<Figure[]> {
  using folder = scratch();
  const path = join(folder.dir, "transcript.jsonl");
  const figures: Figure[] = [];
  for (const [id, { transcripts }] of builtInProviders) {
    if (!transcripts) continue;
    await writeTranscript(id, path);
    const stall = await longestStallMs(() => transcripts.follow(path, null));
    const follow = await timeMs(() => transcripts.follow(path, null));
    const newest = await timeMs(() => transcripts.messages(path, { limit: 100, includeUser: true }));
    const plain = await timeMs(() => {
      for (const line of readFileSync(path, "utf8").trimEnd().split("\n")) JSON.parse(line);
    });
    const baseline = `parsing every line: ${plain.toFixed(0)} ms`;
    const ratio = (ms: number) => `${(ms / plain).toPrecision(2)}x (${ms.toFixed(1)} ms)`;
    figures.push(
      { name: `${id}: summary of a 200 MB transcript`, value: ratio(follow), baseline },
      { name: `${id}: longest stall of the event loop meanwhile`, value: ratio(stall), baseline },
      { name: `${id}: its last 100 messages`, value: ratio(newest), baseline },
    );
  }

  await using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => Response.json({ ok: true }) });
  writeFiles(folder.dir, { header: "X-Key: key\n" });
  const ingress = { SHEPHERD_HOOKS_URL: server.url.href, SHEPHERD_INGRESS_HEADER_FILE: join(folder.dir, "header") };
  const env = { ...cleanEnv(folder.dir), ...ingress };
  figures.push(await startTime("One agent hook, whole process", ["sh", "-c", HOOK_COMMAND], { env, stdin: "{}" }));
  return figures;
}

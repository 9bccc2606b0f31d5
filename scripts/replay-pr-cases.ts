// Replays recorded PR scenarios through the real CLI: `replay-pr-cases.ts [cases.json]`.
import { deepStrictEqual } from "node:assert";
import { join } from "node:path";
import { packageRoot } from "../src/base/bundles";
import { StateDir } from "../src/pr/local/state";
import { workspace } from "../test/pr/harness";

const path = process.argv[2] ?? join(packageRoot, "../shared/pr/cases.json");
if (!(await Bun.file(path).exists())) {
  console.log(`No PR cases to replay: ${path} is not there.`);
  process.exit(0);
}
const { common, cases } = await Bun.file(path).json();
const [owner, name] = common.repo.split("/");

/** Brings the state about by earlier ticks. Only time is moved by hand. */
async function livePast(space, pr, { seen = [], fixDeliveries = {}, readyForSeconds }) {
  const past = structuredClone(pr);
  for (const kind of ["threads", "comments", "reviews"]) {
    if (seen.length > 0) past[kind] = past[kind].filter((item) => seen.some(({ id }) => id === item.id));
    for (const item of past[kind]) {
      const since = seen.find(({ id }) => id === item.id)?.since;
      if (since === "edited") (item.comments?.[0] ?? item).body = "An earlier text.";
      if (since === "last_reply_added") item.comments.pop();
    }
  }
  space.github.addPr(past);
  const ticks = Math.max(seen.length > 0 || readyForSeconds ? 1 : 0, ...Object.values<number>(fixDeliveries));
  for (let tick = 0; tick < ticks; tick++) await space.tick();
  if (readyForSeconds) {
    const state = new StateDir(space.cwd, space.env);
    const repo = { host: "github.com", owner, name };
    const memory = state.recall(repo, common.number);
    const ready = memory.ready && { ...memory.ready, since: Date.now() - readyForSeconds * 1000 };
    state.record(repo, common.number, memory, { ready });
  }
}

function observe({ json, code }, performed: string[]) {
  const work = json.fix ?? json.escalate ?? {};
  const all = (...keys: string[]) => keys.flatMap((key) => work[key] ?? []);
  const ids = (items) => items.map(({ id }) => id);
  const threads = all("threads", "resolutionOnlyThreads", "firstLookThreads", "unresolvedThreads");
  const commands = json.fix ? all("resolveCommand", "resolveOnlyCommand") : [];
  const planned = (key: string) => commands.flatMap((command) => command[key] ?? []);
  return {
    action: json.action,
    exitCode: code,
    status: json.status,
    reason: json.reason,
    triggers: work.triggers,
    ignoredNames: json.ignoredNames,
    surfaced: {
      threads: ids(threads),
      comments: ids(all("actionableComments", "firstLookComments", "ambiguousComments")),
      reviews: ids(all("changesRequestedReviews", "firstLookSummaries", "editedSummaries", "surfacedApprovals")),
      checkNames: all("checks").map((check) => check.name),
      annotations: ids(all("checks").flatMap((check) => check.annotations ?? [])),
    },
    withSuggestion: ids(threads.filter((thread) => thread.suggestion)),
    planned: {
      reply: planned("replyThreadIds"),
      resolve: planned("resolveThreadIds"),
      minimize: planned("minimizeCommentIds"),
      dismiss: planned("dismissReviewIds"),
    },
    requiresHeadSha: commands.some((command) => command.requiresHeadSha),
    performed,
  };
}

/** Lists are sets, and a missing key means none. */
function normal(value) {
  if (Array.isArray(value)) return value.length > 0 ? [...new Set(value)].sort() : undefined;
  if (typeof value !== "object") return value;
  const entries = Object.entries(value).map(([key, inner]) => [key, normal(inner)]);
  const present = entries.filter(([, inner]) => inner !== undefined);
  return present.length > 0 ? Object.fromEntries(present) : undefined;
}

async function replay({ pr, config = {}, prior = {}, expect: { notSurfaced = [], ...expected } }) {
  using space = workspace();
  const { repo, number, headRef, headSha } = common;
  const spec = { repo, number, headRef, headSha, ...pr };
  space.github.repo(repo, { permission: common.viewer.permission });
  space.configure({ ...common.config, ...config, iterate: { ...common.config.iterate, ...config.iterate } });
  await livePast(space, spec, prior);
  space.github.addPr(spec);
  space.github.mutations.length = 0;

  const result = await space.tick();
  const seen = observe(
    result,
    space.github.mutations.map((mutation) => mutation.name),
  );
  if (!("requiresHeadSha" in expected)) seen.requiresHeadSha = undefined;
  deepStrictEqual(normal(seen), normal(expected));
  deepStrictEqual(
    Object.values(seen.surfaced)
      .flat()
      .filter((id) => notSurfaced.includes(id)),
    [],
  );
}

const queue = [...cases];
let failures = 0;
async function work() {
  for (let next = queue.shift(); next; next = queue.shift()) {
    await replay(next).catch((error) => {
      failures++;
      console.error(`FAILED ${next.name}\n${error.message}\n`);
    });
  }
}
await Promise.all([work(), work()]);
console.log(`${cases.length - failures} of ${cases.length} PR cases gave their expected result.`);
process.exit(failures > 0 ? 1 : 0);

// The job runner in this process, with the real CLIs, so that a test can define roles of its own.
import { join } from "node:path";
import { z } from "zod";
import { systemClock } from "../../src/base/clock";
import { migrate, openSqlite } from "../../src/base/database";
import { EventBus } from "../../src/base/events";
import { Presence } from "../../src/base/presence";
import { Settings, settingsMigrations } from "../../src/base/settings";
import { cleanUp } from "../../src/delivery/jobs/agent";
import type { Role, RoleJobs } from "../../src/delivery/jobs/role";
import { jobRoutes } from "../../src/delivery/jobs/routes";
import { JobRunner } from "../../src/delivery/jobs/runner";
import { roleSettings } from "../../src/delivery/jobs/settings";
import { createHerd } from "../../src/herd/feature";
import { namesIn } from "../../src/herd/worktree/disk";
import { migrations, settingsTable } from "../../src/server/features";
import { prepareAgentHome } from "../support/agent-home";
import { gitSync, makeRepo, scratch } from "../support/scratch";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";

const rows = roleSettings("judge", "Judge");
const Score = z.object({ score: z.int() });
type Judge = Role<string, z.infer<typeof Score>>;

export async function startRunner(provider: string, role: Partial<Judge> = {}, files?: Record<string, string>) {
  const folder = scratch();
  const home = folder.dir;
  const model = await startScriptedModel();
  const env = prepareAgentHome({ home, modelUrl: model.url });
  const repoPath = makeRepo(join(home, "code", "sample"), files);
  const commit = gitSync(repoPath, "rev-parse", "HEAD").trim();
  const db = openSqlite(":memory:");
  await migrate(db, [...new Set([...settingsMigrations, ...migrations])]);
  const events = new EventBus();
  const settings = await Settings.load([...settingsTable, ...rows.rows], env, db, events);
  await settings.update(null, { judgeCli: provider });
  const stateDir = join(home, "state");

  let runner: JobRunner | null = null;
  const ingress = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      if (!runner) return new Response(null, { status: 503 });
      const id = new URL(request.url).pathname.split("/")[3] ?? "";
      const route = jobRoutes(runner)[`${request.method as "POST"} /api/jobs/:id/mcp`];
      return route.handle({ params: { id }, request } as never) as Promise<Response>;
    },
  });
  const context = { db, events, settings, clock: systemClock, presence: new Presence(systemClock), stateDir, env };
  const herd = createHerd(context, { url: ingress.url.origin, ingressUrl: ingress.url.origin });
  const judge: Judge = {
    name: "judge",
    instructions: "Give a score.",
    prompt: (text) => text,
    result: Score,
    tools: "read",
    timeLimitMs: 60_000,
    settings: rows,
    ...role,
  };

  let jobs: RoleJobs<string, z.infer<typeof Score>>;
  let stop = (): unknown => {};
  async function up() {
    const next = new JobRunner(herd);
    await next.store.load();
    jobs = next.define(judge);
    runner = next;
    stop = await next.start();
  }
  async function down() {
    await stop();
    runner = null;
  }
  await up();
  const folders = () => namesIn(join(stateDir, "jobs"));

  return {
    home,
    model,
    settings,
    stateDir,
    repoPath,
    up,
    down,
    folders,
    get jobs() {
      return jobs;
    },
    ask: (key: string, more = {}) => jobs.ensure({ key, input: "Judge this.", repoPath, commit, ...more }),
    /** The job, once it has ended and has been cleaned up. */
    async ended(key: string) {
      await until("the job has ended", () => jobs.find(key)?.endedAt);
      await until("its folder is gone", () => !folders().includes(jobs.find(key)?.id ?? ""));
      return jobs.find(key);
    },
    async [Symbol.asyncDispose]() {
      await down();
      await Promise.all(folders().map((id) => cleanUp(herd, id)));
      await ingress.stop(true);
      await model.close();
      await db.destroy();
      folder.remove();
    },
  };
}

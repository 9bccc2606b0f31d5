import { Database } from "bun:sqlite";
import { join } from "node:path";
import type { Env } from "../../src/base/subprocess";
import type { NewTask } from "../../src/herd/wire";
import { startHerd, type TestHerd } from "../support/herd";
import { until } from "../support/until";

/** claude reports its windows only on a subscription. The scripted model accepts any token. */
const SUBSCRIPTION = { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "scripted" };

export const startSubscribedHerd = (env: Env = {}) => startHerd({ env: { ...SUBSCRIPTION, ...env } });

export const limitsOf = async ({ api }: TestHerd, id: string) =>
  (await api.call("GET /api/usage/limits")).limits.providers.find(({ provider }) => provider === id);

export const usageReaches = (herd: TestHerd, provider: string, pct: number) =>
  until(`${provider} is at ${pct}%`, async () => (await limitsOf(herd, provider))?.session5h?.pct === pct);

export const submit = ({ api, repo }: TestHerd, prompt: string, task: Partial<NewTask> = {}, key?: string) =>
  api.call("POST /api/sessions", {
    body: { repoPath: repo, prompt, ...task },
    headers: key ? { "idempotency-key": key } : {},
  });

export const released = (herd: TestHerd, id: string) => until("the task starts", () => herd.show(id).catch(() => null));

/** Kills the server, has `change` edit its database, and starts it again. */
export async function whileDown(herd: TestHerd, change: (db: Database) => void) {
  await herd.server.kill9();
  {
    using db = new Database(join(herd.server.stateDir, "shepherd.db"));
    change(db);
  }
  await herd.server.restart();
}

/** For an agent that reports no usage of its own. */
export const seedUsage = (herd: TestHerd, provider: string, pct: number) =>
  whileDown(herd, (db) =>
    db.run("INSERT INTO usage_readings VALUES (?, 'week', ?, ?, ?)", [
      provider,
      Date.now(),
      pct,
      Date.now() + 3600_000,
    ]),
  );

export const setSetting = ({ api }: TestHerd, body: Record<string, unknown>) =>
  api.call("PATCH /api/settings", { body });

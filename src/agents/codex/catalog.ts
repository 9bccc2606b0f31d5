import { z } from "zod";
import { fingerprint } from "../../base/bundles";
import { Fault } from "../../base/errors";
import { run } from "../../base/subprocess";
import { validate } from "../../base/validate";
import { agentEnv, type Env, homeOf, requireProgram, unknownChoice } from "../program";
import type { Catalog } from "../provider";
import { codexHome, userConfig } from "./home";

/** codex learns of new models from its server, without an upgrade. */
const CACHE_MS = 10 * 60_000;
const TIMEOUT_MS = 30_000;

const modelsSchema = z.object({
  models: z.array(
    z.object({
      slug: z.string(),
      display_name: z.string(),
      visibility: z.string(),
      supported_reasoning_levels: z.array(z.object({ effort: z.string() })),
    }),
  ),
});

type Model = Catalog["models"][number] & { listed: boolean };

const cache = new Map<string, { version: string; until: number; models: Promise<Model[]> }>();

function knownModels(env: Env): Promise<Model[]> {
  const program = requireProgram("codex", env);
  const [key, version] = [codexHome(env), `${program}:${fingerprint(program)}`];
  const cached = cache.get(key);
  if (cached?.version === version && cached.until > Date.now()) return cached.models;
  const models = askCodex(program, env);
  cache.set(key, { version, until: Date.now() + CACHE_MS, models });
  models.catch(() => cache.delete(key));
  return models;
}

async function askCodex(program: string, env: Env): Promise<Model[]> {
  const options = { cwd: homeOf(env), env: agentEnv(program, env), timeoutMs: TIMEOUT_MS };
  const result = await run([program, "debug", "models"], options);
  if (result.code !== 0) {
    const cause = result.timedOut ? "it did not answer" : result.stderr.trim();
    throw new Fault(502, "agent_failed", `\`codex debug models\` failed: ${cause}. Check that codex starts.`);
  }
  return validate(modelsSchema, JSON.parse(result.stdout), "codex debug models").models.map((model) => ({
    id: model.slug,
    label: model.display_name,
    efforts: model.supported_reasoning_levels.map(({ effort }) => effort),
    listed: model.visibility === "list",
  }));
}

export async function codexCatalog(env: Env): Promise<Catalog> {
  const models = (await knownModels(env))
    .filter(({ listed }) => listed)
    .map(({ id, label, efforts }) => ({ id, label, efforts }));
  return { models, efforts: [...new Set(models.flatMap(({ efforts }) => efforts))] };
}

export async function checkCodex(choice: { model: string | null; effort: string | null }, env: Env): Promise<void> {
  requireProgram("codex", env);
  const configured = userConfig(env).model;
  if (!choice.model && !choice.effort) return;
  const model = (await knownModels(env)).find(({ id }) => id === (choice.model ?? configured));
  const catalog = await codexCatalog(env);
  // The user's own default may be a model of another vendor, which the catalogue does not have.
  if (choice.model && !model && choice.model !== configured) {
    throw unknownChoice(
      "model",
      choice.model,
      "codex",
      catalog.models.map(({ id }) => id),
    );
  }
  const efforts = (model ?? catalog).efforts;
  if (choice.effort && !efforts.includes(choice.effort)) {
    throw unknownChoice("effort", choice.effort, model?.id ?? "codex", efforts);
  }
}

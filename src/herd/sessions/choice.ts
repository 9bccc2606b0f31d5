import type { AgentProvider } from "../../agents/provider";
import type { Herd } from "../herd";
import {
  defaultAgentProvider,
  defaultCodexModel,
  defaultEffort,
  defaultModel,
  repoEffort,
  repoModel,
} from "../settings";
import type { AgentChoice } from "../wire";
import { agentEnvironment } from "./environment";

export interface Chosen {
  provider: AgentProvider;
  model: string | null;
  effort: string | null;
}

/** One agent's model names mean nothing to another, so each has its own setting. */
const MODEL_SETTINGS = new Map([
  ["claude", defaultModel],
  ["codex", defaultCodexModel],
]);

const named = (value: string | null | undefined): string | null =>
  !value || ["auto", "default", "inherit"].includes(value) ? null : value;

/** Fills in the defaults, and refuses an agent that is missing or a model or effort that it lacks. */
export async function chooseAgent(herd: Herd, repoPath: string, choice: AgentChoice): Promise<Chosen> {
  const { settings } = herd.context;
  const env = agentEnvironment(herd.context);
  const provider = herd.provider(choice.agentProvider ?? installedDefault(herd, env));
  await provider.check({ model: null, effort: null }, env);
  const accepts = (model: string | null, effort: string | null): Promise<boolean> =>
    provider.check({ model, effort }, env).then(
      () => true,
      () => false,
    );

  let model = named(choice.model);
  if (choice.model === undefined) {
    const row = MODEL_SETTINGS.get(provider.id);
    const ofRepo = settings.get(repoModel, repoPath);
    const applies = row && ofRepo !== "inherit" && (await accepts(named(ofRepo), null));
    model = named(applies ? ofRepo : row && settings.get(row));
  }
  let effort = named(choice.effort);
  if (choice.effort === undefined) {
    const ofRepo = settings.get(repoEffort, repoPath);
    const wanted = named(ofRepo === "inherit" ? settings.get(defaultEffort) : ofRepo);
    effort = (await accepts(model, wanted)) ? wanted : null;
  }
  await provider.check({ model, effort }, env);
  return { provider, model, effort };
}

export function installedDefault(herd: Herd, env: Record<string, string>): string {
  const { settings } = herd.context;
  const preferred = settings.get(defaultAgentProvider);
  if (preferred !== defaultAgentProvider.default) return preferred;
  // Someone who has only codex should not have to say so.
  return [...MODEL_SETTINGS.keys()].find((id) => herd.provider(id).find(env)) ?? preferred;
}

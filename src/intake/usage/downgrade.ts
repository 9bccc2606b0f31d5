// Gives new agents the cheaper model while usage is high.
import type { AgentProvider } from "../../agents/provider";
import { builtInProviders } from "../../agents/registry";
import type { Extension } from "../../herd/extension";
import type { Herd } from "../../herd/herd";
import { chooseAgent } from "../../herd/sessions/choice";
import { agentEnvironment } from "../../herd/sessions/environment";
import { downgradeEnabled, downgradeModel, downgradePercent } from "./settings";
import type { Windows } from "./windows";

type Choice = { model: string | null; effort: string | null };

export function downgradeExtension(herd: Herd, windows: Windows): Extension {
  const { settings } = herd.context;
  const accepts = (provider: AgentProvider, choice: Choice): Promise<boolean> =>
    provider.check(choice, agentEnvironment(herd.context)).then(
      () => true,
      () => false,
    );

  /** An agent on a custom endpoint accepts any name, so the catalogs are asked first. */
  async function ownerOf(model: string): Promise<AgentProvider | null> {
    const env = agentEnvironment(herd.context);
    for (const provider of builtInProviders.values()) {
      if (provider.find(env) && (await provider.catalog(env)).models.some(({ id }) => id === model)) return provider;
    }
    for (const provider of builtInProviders.values()) {
      if (await accepts(provider, { model, effort: null })) return provider;
    }
    return null;
  }

  async function cheaper(provider: AgentProvider, effort: string | null): Promise<Choice | null> {
    if (!settings.get(downgradeEnabled) || (windows.percent(provider.id) ?? -1) < settings.get(downgradePercent))
      return null;
    const wanted = settings.get(downgradeModel);
    const model = ["auto", "default"].includes(wanted) ? null : wanted;
    if (model !== null && (await ownerOf(model))?.id !== provider.id) return null;
    return { model, effort: (await accepts(provider, { model, effort })) ? effort : null };
  }

  return {
    async prepare(start) {
      if (!settings.get(downgradeEnabled)) return start;
      const { provider, effort } = await chooseAgent(herd, start.request.repoPath, start.request);
      return { ...start, request: { ...start.request, ...(await cheaper(provider, effort)) } };
    },
    roleModel: cheaper,
  };
}

// What each session gets from the care of the machine.
import type { AgentProvider } from "../agents/provider";
import { pause } from "../base/clock";
import type { Context } from "../base/context";
import { Fault } from "../base/errors";
import { programCommand } from "../base/programs";
import type { Extension } from "../herd/extension";
import type { Herd } from "../herd/herd";
import type { LiveSession } from "../herd/sessions/live";
import { scratchVariables } from "./cleanup/scratch";
import { HAZARD_NOTICES } from "./guard/hazards";
import { sessionPort } from "./previews/choice";
import type { Previews } from "./previews/previews";
import { anthropicApiKey, authMode, toolGuard } from "./settings";
import type { World } from "./slot/queue";
import { SLOT_RUN, withShims } from "./slot/shims";

/** Whoever starts a session is waiting for it, so the brake delays it by no more than this. */
const MAX_DELAY_MS = 60_000;
const RECHECK_MS = 1000;

/** The key that `provider` is to run on, if any. Without one, api-key mode refuses rather than bill the subscription. */
export function apiKeyFor({ settings }: Context, provider: AgentProvider): string | undefined {
  if (!provider.takesApiKey || settings.get(authMode) !== "api-key") return undefined;
  const key = settings.get(anthropicApiKey);
  if (key) return key;
  const message = `${provider.label} is set to use an API key, and none is stored. Run \`shepherd settings set anthropicApiKey -\`, or set authMode to subscription.`;
  throw new Fault(409, "api_key_missing", message);
}

export function machineExtension(herd: Herd, { slots, isPressed }: World, previews: Previews): Extension {
  const { context } = herd;
  const providerOf = (session: LiveSession): AgentProvider => herd.provider(session.record.agentProvider);
  const isGuarded = (session: LiveSession): boolean =>
    context.settings.get(toolGuard) && providerOf(session).guardsTools === true;

  async function waitForMemory(id: string): Promise<void> {
    if (slots === 0 || !isPressed()) return;
    await herd.tell(id, "memory-brake", "The start waits, as the machine is short of memory.");
    const deadline = herd.now() + MAX_DELAY_MS;
    while (isPressed() && herd.now() < deadline && !herd.stopped) await pause(context.clock, RECHECK_MS);
  }

  return {
    async environment(session) {
      if (session.record.unfinished === "creating") {
        // Refuses now, and not only after setup has run.
        apiKeyFor(context, providerOf(session));
        await waitForMemory(session.id);
      }
      return { PORT: String(sessionPort(context, session.record)), ...scratchVariables(context, session.record) };
    },

    instructions(session) {
      const port = "Start a dev server on the port in $PORT, which is yours alone. The operator then sees it live.";
      return isGuarded(session) ? port : `${port}\n${HAZARD_NOTICES}`;
    },

    facts(id, isSelf) {
      const preview = isSelf ? previews.list()[id] : undefined;
      return preview ? { previewUrl: preview.tailnetUrl ?? `http://127.0.0.1:${preview.previewPort}/` } : {};
    },

    // Not `environment`, which setup gets too: it could not wait for its turn.
    launch(session, spec) {
      const guard = programCommand("src/machine/guard/guard-main.ts", spec.cwd, ...(slots > 0 ? [SLOT_RUN] : []));
      return {
        ...spec,
        env: slots > 0 ? withShims(context.stateDir, spec.env) : spec.env,
        toolGuard: isGuarded(session) ? guard : undefined,
        apiKey: apiKeyFor(context, providerOf(session)),
      };
    },
  };
}

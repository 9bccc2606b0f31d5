// One client's way into a browser. It gets a DevTools session of its own, and sees only that and those below it.
import { z } from "zod";
import type { Chromium } from "./chromium";
import { type DevToolsMessage, SERVER_ERROR, type TargetInfo } from "./devtools";
import { isWebTarget, refusal } from "./policy";

const Command = z.object({
  id: z.int(),
  method: z.string(),
  params: z.record(z.string(), z.unknown()).default({}),
  sessionId: z.string().optional(),
});

export interface Relay {
  /** Throws for text that is no command. */
  receive(text: string): void;
  close(): void;
}

export async function openRelay({ devtools, downloads }: Chromium, send: (text: string) => void): Promise<Relay> {
  const { sessionId: root } = await devtools.call<{ sessionId: string }>("Target.attachToBrowserTarget");
  const own = new Set([root]);
  const deliver = (message: DevToolsMessage): void => send(JSON.stringify(message));

  function onEvent(event: DevToolsMessage): void {
    const { sessionId = "", method, params = {} } = event;
    if (!own.has(sessionId)) return;
    const child = String(params.sessionId);
    if (method === "Target.attachedToTarget") {
      const { url, type } = params.targetInfo as TargetInfo;
      if (type === "browser" || !isWebTarget(url)) {
        devtools.tell("Runtime.runIfWaitingForDebugger", {}, child);
        return devtools.tell("Target.detachFromTarget", { sessionId: child }, sessionId);
      }
      own.add(child);
    }
    if (method === "Target.detachedFromTarget" && !own.delete(child)) return;
    deliver({ ...event, sessionId: sessionId === root ? undefined : sessionId });
  }
  devtools.listeners.add(onEvent);

  return {
    receive(text) {
      const { id, method, params, sessionId } = Command.parse(JSON.parse(text));
      const refused = own.has(sessionId ?? root) ? refusal(method, params) : "a session of another client";
      if (refused) {
        return deliver({
          id,
          sessionId,
          error: { code: SERVER_ERROR, message: `Shepherd does not allow ${refused}.` },
        });
      }
      if (method.endsWith(".setDownloadBehavior")) params.downloadPath = downloads;
      devtools.request({ method, params, sessionId: sessionId ?? root }, (reply) =>
        deliver({ ...reply, id, sessionId }),
      );
    },
    close() {
      devtools.listeners.delete(onEvent);
      devtools.tell("Target.detachFromTarget", { sessionId: root });
    },
  };
}

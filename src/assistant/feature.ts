// The ways to drive Shepherd from elsewhere: the operator tools, the Assistant and the Shared Browser.
import type { Feature } from "../base/feature";
import type { Routes } from "../base/routes";
import type { Herd } from "../herd/herd";
import type { Notifier } from "../herd/notifications/notifier";
import { type BrowserApi, createBrowser } from "./browser/feature";
import { type ChatApi, createChat } from "./chat/feature";
import { toolRoutes } from "./tools/routes";
import { Toolbox } from "./tools/toolbox";

export { assistantSettings } from "./settings";
export { assistantMigrations } from "./tables";

export type AssistantApi = ReturnType<typeof toolRoutes> & ChatApi & BrowserApi;

export async function createAssistant(parts: {
  herd: Herd;
  notifier: Notifier;
  routes: Routes;
}): Promise<Feature<AssistantApi>> {
  const { herd, notifier, routes } = parts;
  const toolbox = new Toolbox(herd, routes);
  const chat = createChat(herd, toolbox, notifier);
  const browser = await createBrowser(herd);
  return {
    routes: { ...toolRoutes(toolbox), ...chat.routes, ...browser.routes },
    sockets: browser.sockets,
    mounts: chat.mounts,
    interrupt() {
      toolbox.interrupt();
      browser.interrupt?.();
    },
    async start() {
      const stops = [await chat.start(), await browser.start()];
      return async () => void (await Promise.all(stops.map((stop) => stop())));
    },
  };
}

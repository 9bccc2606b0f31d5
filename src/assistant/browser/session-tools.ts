// The browser as an agent gets it. The tools go through a relay like any other client.
import { z } from "zod";
import { Fault } from "../../base/errors";
import { truncate } from "../../base/text";
import { overlay } from "../../delivery/holds";
import type { Extension } from "../../herd/extension";
import type { Herd } from "../../herd/herd";
import { sessionTool } from "../../herd/ingress/tool";
import type { LiveSession } from "../../herd/sessions/live";
import { sharedBrowserEnabled } from "../settings";
import { resultText } from "../tools/generate";
import type { Access } from "./access";
import { DevTools, type Fields } from "./devtools";
import type { Logins } from "./logins";

/** Under the minute after which MCP clients give up on a call by default. */
const CALL_MS = 45_000;
/** A page that is still loading by then is read as it stands. */
const LOAD_MS = 15_000;
const READ_PAGE = "({ url: location.href, title: document.title, text: document.body?.innerText })";
const WebUrl = z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).max(8000);

interface Tab {
  call<Result>(method: string, params?: Fields): Promise<Result>;
  loaded: Promise<void>;
}

interface Evaluated {
  result: { value?: unknown };
  exceptionDetails?: { text: string; exception?: { description?: string } };
}

async function evaluate(tab: Tab, expression: string): Promise<string> {
  const params = { expression, awaitPromise: true, returnByValue: true, userGesture: true };
  const { result, exceptionDetails: thrown } = await tab.call<Evaluated>("Runtime.evaluate", params);
  return resultText("web page", thrown ? { error: thrown.exception?.description ?? thrown.text } : result.value);
}

export function browserExtension(herd: Herd, access: Access, logins: Logins): Extension {
  const { settings, clock } = herd.context;
  const tabs = new WeakMap<LiveSession, string>();
  const isOn = ({ record }: LiveSession): boolean => settings.get(sharedBrowserEnabled, record.repoPath);
  const userOf = ({ id, record }: LiveSession) => ({ repoPath: record.repoPath, sessionId: id });

  /** Runs `work` on the session's own tab, which stays open between calls. */
  async function onTab(session: LiveSession, work: (tab: Tab) => Promise<string>): Promise<string> {
    const devtools = new DevTools((text) => relay.receive(text));
    const end = (reason: string): void => devtools.end(reason);
    const relay = await access.connect({ ...userOf(session), send: (text) => devtools.receive(text), end });
    using cleanup = new DisposableStack();
    cleanup.defer(relay.close);
    cleanup.defer(clock.after(CALL_MS, () => end("The page did not answer in time.")));
    const attach = () =>
      devtools.call<{ sessionId: string }>("Target.attachToTarget", { targetId: tabs.get(session), flatten: true });
    const { sessionId } = await attach().catch(async () => {
      const tab = await devtools.call<{ targetId: string }>("Target.createTarget", {
        url: "about:blank",
        newWindow: true,
      });
      tabs.set(session, tab.targetId);
      return attach();
    });
    const load = Promise.withResolvers<void>();
    cleanup.defer(clock.after(LOAD_MS, load.resolve));
    devtools.listeners.add(({ method }) => {
      if (method === "Page.loadEventFired" || method === "Page.navigatedWithinDocument") load.resolve();
      // An open dialog would stop the page for good.
      if (method === "Page.javascriptDialogOpening")
        devtools.tell("Page.handleJavaScriptDialog", { accept: false }, sessionId);
    });
    await devtools.call("Page.enable", {}, sessionId);
    return await work({ call: (method, params) => devtools.call(method, params, sessionId), loaded: load.promise });
  }

  return {
    instructions(session) {
      if (!isOn(session)) return null;
      const relay = `${herd.addresses.ingressUrl.replace("http", "ws")}/browser/sessions/${session.id}`;
      return `A browser with the operator's logins is yours to use, through the browser_ tools of the shepherd MCP server. For more, such as screenshots, connect Playwright or Puppeteer to the DevTools endpoint ${relay} with the one header in the file $SHEPHERD_INGRESS_HEADER_FILE, and open a tab of your own in the default context.`;
    },
    tools(session) {
      if (!isOn(session)) return [];
      const open = sessionTool({
        name: "browser_open",
        description: "Open a page in your tab of the Shared Browser, and read its text.",
        input: z.object({ url: WebUrl }),
        run: ({ url }) =>
          onTab(session, async (tab) => {
            const { errorText } = await tab.call<{ errorText?: string }>("Page.navigate", { url });
            if (errorText) throw new Fault(502, "page_failed", `${url} did not load: ${errorText}`);
            await tab.loaded;
            return evaluate(tab, READ_PAGE);
          }),
      });
      const run = sessionTool({
        name: "browser_evaluate",
        description: "Evaluate a JavaScript expression in your tab, such as to click, fill in or read something.",
        input: z.object({ expression: z.string().max(100_000) }),
        run: ({ expression }) => onTab(session, (tab) => evaluate(tab, expression)),
      });
      const requestLogin = sessionTool({
        name: "browser_request_login",
        description:
          "Ask the operator to log in to a site in the Shared Browser. It answers done, cancelled or pending; after pending, call it again with the same URL, or end your turn and you will be told.",
        input: z.object({ url: WebUrl, reason: z.string().min(1).max(500) }),
        run({ url, reason }) {
          access.check(userOf(session));
          return logins.ask(session, url, reason);
        },
      });
      return session.record.sandboxProfile === "autonomous" ? [open, run] : [open, run, requestLogin];
    },
    view(session, view) {
      const request = logins.open(session.id);
      if (!request) return view;
      const reason = `Log in to ${truncate(new URL(request.url).host, 200)} in the Shared Browser.`;
      return overlay(view, { phase: "needs_input", hold: { code: "browser-login", params: { reason } } });
    },
  };
}

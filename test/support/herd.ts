// A real server whose agents are the real CLIs on the scripted model, with one sample repository.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../src/base/subprocess";
import type { NewTask, Session, Started } from "../../src/herd/wire";
import { connectTerminal } from "../../src/terminal/client";
import { prepareAgentHome } from "./agent-home";
import { makeRepo } from "./scratch";
import { startScriptedModel } from "./scripted-model";
import { startServer } from "./server";
import { until } from "./until";

export const PROVIDERS = ["claude", "codex"] as const;

export type TestHerd = Awaited<ReturnType<typeof startHerd>>;

export function notHeld(started: Started): Session {
  if ("held" in started) throw new Error(`the task was held: ${started.reason}`);
  return started;
}

/** Agents run commands without asking, unless `bypassPermissions` is false. */
export async function startHerd(
  options: { env?: Env; files?: Record<string, string>; bypassPermissions?: boolean } = {},
) {
  const model = await startScriptedModel();
  const server = await startServer((home) => ({ ...prepareAgentHome({ home, modelUrl: model.url }), ...options.env }));
  const { api } = server;

  async function addRepo(name: string, files?: Record<string, string>, bypassPermissions = true, branch = "main") {
    const repo = makeRepo(join(server.home, "code", name), files, branch);
    await api.call("PUT /api/repo-config", { query: { repo }, body: { bypassPermissions } });
    return repo;
  }
  const repo = await addRepo("sample", options.files, options.bypassPermissions);

  const show = (id: string) => api.call("GET /api/sessions/:id", { params: { id } });
  const screen = async (id: string) => (await api.call("GET /api/sessions/:id/screen", { params: { id } })).text ?? "";

  /** The session, once `holds` is true of it. A failure shows the session and its screen. */
  async function when(id: string, holds: (session: Session) => unknown) {
    try {
      return await until(`${holds}`, async () => {
        const session = await show(id);
        return holds(session) ? session : null;
      });
    } catch (error) {
      const steers = await api.call("GET /api/sessions/:id/steers", { params: { id } });
      const state = JSON.stringify(
        { ...(await show(id)), waiting: steers.find((steer) => steer.state === "waiting") },
        null,
        1,
      );
      throw new Error(`${error}\n${state}\n${await screen(id).catch(String)}\n${server.log}`);
    }
  }

  async function stop() {
    await server.stop();
    await model.close();
  }

  return {
    server,
    api,
    model,
    repo,
    addRepo,
    show,
    screen,
    when,
    start: (prompt: string, task: Partial<NewTask> = {}) =>
      api.call("POST /api/sessions", { body: { repoPath: repo, prompt, ...task } }).then(notHeld),
    steer: async (id: string, text: string) =>
      (await api.call("POST /api/sessions/:id/reply", { params: { id }, body: { text } })).steer,
    steers: (id: string) => api.call("GET /api/sessions/:id/steers", { params: { id } }),
    /** Once the turn is over and every steer is settled. */
    rested: (id: string) => when(id, (session) => session.phase !== "working" && session.pendingSteers === 0),
    /** The menu on screen, once there is one. */
    menu: (id: string) =>
      until("a menu is on screen", async () =>
        [(await api.call("GET /api/blocks"))[id]].find((block) => block?.options.length),
      ),
    hold: async (id: string) => (await api.call("GET /api/holds"))[id]?.code ?? null,
    /** The texts of the agent's last messages. */
    async said(id: string) {
      const { messages } = await api.call("GET /api/sessions/:id/messages", { params: { id }, query: { limit: 100 } });
      return messages.map((message) => message.text);
    },
    /** The whole of the last request that had `text` in it, as JSON. */
    modelRequest: (text: string) =>
      until(`the model is sent "${text}"`, () =>
        model.requests
          .filter((request) => request.tools?.length && !(request.body.output_config ?? request.body.text)?.format)
          .map((request) => JSON.stringify(request.body))
          .findLast((body) => body.includes(text)),
      ),
    /** A person's terminal on the session. */
    async viewer(id: string, query = "cols=100&rows=30") {
      const headers = { authorization: `Bearer ${server.token}` };
      const socket = new WebSocket(`${server.url.replace("http", "ws")}/pty/${id}?${query}`, { headers });
      await new Promise((resolve, reject) => Object.assign(socket, { onmessage: resolve, onerror: reject }));
      return Object.assign(socket, { [Symbol.dispose]: () => socket.close() });
    },
    /** The process ids of the session's host and of the program in it. */
    async pids(id: string) {
      const terminal = await connectTerminal(join(server.stateDir, "sessions", id, "agent.sock"));
      if (!terminal) throw new Error("the session has no terminal");
      terminal.disconnect();
      return { host: terminal.state.hostPid, program: terminal.state.pid };
    },
    /** The environment with which the CLI acts as this session. */
    sessionEnv: (id: string) => ({
      SHEPHERD_SESSION_ID: id,
      SHEPHERD_AGENT_API_URL: server.ingressUrl,
      SHEPHERD_INGRESS_HEADER_FILE: join(server.stateDir, "sessions", id, "ingress-header"),
    }),
    /** A request to the ingress with this session's key. */
    asSession(id: string, method: string, path: string, body?: unknown) {
      const [name = "", value = ""] = readFileSync(join(server.stateDir, "sessions", id, "ingress-header"), "utf8")
        .trim()
        .split(": ");
      const headers = {
        [name]: value,
        "content-type": "application/json",
        accept: "application/json, text/event-stream",
      };
      return fetch(server.ingressUrl + path, {
        method,
        headers,
        body: body === undefined ? undefined : JSON.stringify(body),
      });
    },
    stop,
    [Symbol.asyncDispose]: stop,
  };
}

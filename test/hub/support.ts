// Real hubs, MCP servers and hooks, as processes.
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { packageRoot } from "../../src/base/bundles";
import { remoteHub } from "../../src/hub/client/remote";
import { cleanEnv, makeRepo, scratch } from "../support/scratch";
import { until } from "../support/until";

export const TEAM_TOKEN = "team-token";
export const bin = (name: string) => join(packageRoot, "bin", name);

export async function startHub(home: string, env: Record<string, string> = {}) {
  const child = Bun.spawn([bin("shepherd"), "hub"], {
    env: { ...cleanEnv(home), HUB_PORT: "0", TEAM_TOKEN, ...env },
    stderr: "pipe",
  });
  const { value } = await child.stdout.getReader().read();
  const [url] = /http\S+/.exec(new TextDecoder().decode(value)) ?? [];
  if (!url) throw new Error(`the hub did not start: ${await child.stderr.text()}`);
  const api = remoteHub(url, TEAM_TOKEN);
  const get = async (path: string) =>
    (await fetch(url + path, { headers: { authorization: `Bearer ${TEAM_TOKEN}` } })).json();
  return {
    url,
    api,
    pid: child.pid,
    get,
    board: () => get("/workspace/landscape"),
    /** An agent that is only a session on the wire. */
    join: (human: string, repo = "api") =>
      api.join({ workspace: "default", repo, branch: "main", human, program: "test" }),
    async stop(signal: NodeJS.Signals = "SIGTERM") {
      child.kill(signal);
      await child.exited;
    },
  };
}

/** A scratch home, in which everything that was started ends with the scope. */
export function workbench() {
  const { dir, remove } = scratch();
  const home = join(dir, "home");
  const running: (() => Promise<unknown>)[] = [];
  const env = cleanEnv(home);
  return {
    dir,
    home,
    env,
    /** A checkout of the repository `api`, of its own for each `owner`. */
    repo: (owner: string, files: Record<string, string> = { ".shepherd": '{"workspace":"default"}' }) =>
      makeRepo(join(dir, owner, "api"), files),
    async hub(more: Record<string, string> = {}) {
      const hub = await startHub(home, more);
      running.push(hub.stop);
      return hub;
    },
    async agent(
      cwd: string,
      more: Record<string, string>,
      { name = "claude-code", capabilities = {}, prepare = undefined } = {},
    ) {
      const transport = new StdioClientTransport({
        command: bin("shepherd-mcp"),
        cwd,
        env: { ...env, TEAM_TOKEN, ...more },
        stderr: "ignore",
      });
      const client = new Client({ name, version: "1" }, { capabilities });
      prepare?.(client);
      await client.connect(transport);
      running.push(() => client.close());
      const ended = new Promise<void>((resolve) => (client.onclose = resolve));
      return {
        client,
        call: async (tool: string, input = {}) =>
          (await client.callTool({ name: tool, arguments: input })).content[0].text as string,
        tools: async () => (await client.listTools()).tools.map((tool) => tool.name),
        async kill(signal: NodeJS.Signals) {
          process.kill(transport.pid, signal);
          await ended;
        },
      };
    },
    /** What the hook prints for `payload`, parsed; null for nothing. */
    async hook(payload: object | string, more: Record<string, string> = {}, argv = [bin("shepherd-inbox-hook")]) {
      const stdin = Buffer.from(typeof payload === "string" ? payload : JSON.stringify(payload));
      const child = Bun.spawn(argv, { env: { ...env, ...more }, stdin, cwd: dir });
      const [text, code] = await Promise.all([child.stdout.text(), child.exited]);
      if (code !== 0) throw new Error(`the hook exited with ${code}`);
      return text ? JSON.parse(text) : null;
    },
    /** Resolves once this many messages wait in the inbox. */
    staged: (count = 1) =>
      until(
        "the inbox has the mail",
        () => existsSync(home) && globSync(".shepherd/inbox/box-*/[0-9]*.json", { cwd: home }).length >= count,
      ),
    async [Symbol.asyncDispose]() {
      for (const stop of running.reverse()) await stop();
      remove();
    },
  };
}

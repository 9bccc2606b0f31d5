import { chmodSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { errorCode } from "../../src/base/errors";
import { shellQuote } from "../../src/base/programs";
import type { Env } from "../../src/base/subprocess";
import { cleanEnv, makeRepo, writeFiles } from "../support/scratch";
import { startServer } from "../support/server";
import { until } from "../support/until";

/** Writes programs into a folder, and gives a PATH that begins with it. */
export function standIns(dir: string, programs: Record<string, string>, path = cleanEnv(dir).PATH) {
  for (const [name, text] of Object.entries(programs)) {
    writeFiles(dir, { [name]: text.startsWith("#!") ? text : `#!/bin/sh\n${text}\n` });
    chmodSync(join(dir, name), 0o755);
  }
  return `${dir}:${path}`;
}

/** Below the ports that the kernel hands out and those of sessions, so that nothing takes one meanwhile. */
let nextPort = 10_000 + (process.pid % 20) * 400;

/** The first of 16 ports, the size of a preview range, that are free now. */
export function freePort(): number {
  const first = (nextPort += 16);
  try {
    for (let port = first; port < first + 16; port++) {
      Bun.listen({ hostname: "127.0.0.1", port, socket: { data() {} } }).stop(true);
    }
    return first;
  } catch (error) {
    if (errorCode(error) !== "EADDRINUSE") throw error;
    return freePort();
  }
}

const VITE_PROGRAM = fileURLToPath(new URL("bin/vite.js", import.meta.resolve("vite/package.json")));
export const VITE = `${shellQuote(["node", VITE_PROGRAM])} --port $PORT`;

export const VITE_APP = {
  "index.html": `<!doctype html><html lang="en"><title>App</title><main><h1></h1></main><script type="module" src="/main.js"></script></html>`,
  "main.js": 'document.querySelector("h1").textContent = "First draft";\n',
};

/** A real server whose agent is a shell that runs its task, which is much quicker to start than a real CLI. */
export async function startMachine(env: Env | ((home: string) => Env) = {}, files?: Record<string, string>) {
  const server = await startServer((home) => {
    writeFiles(home, {
      ".gitconfig": "[user]\n\tname = Test\n\temail = test@example.test\n",
      ".shepherd/agents.toml":
        '[runner]\ncommand = ["sh", "-c", "echo started; eval \\"$0\\"; exec cat"]\nprompt = "argument"\n',
    });
    const previews = { SHEPHERD_PREVIEW_SWEEP_MS: "100", SHEPHERD_PREVIEW_PORT_BASE: String(freePort()) };
    return { ...previews, ...(typeof env === "function" ? env(home) : env) };
  });
  const { api } = server;
  const repo = makeRepo(join(server.home, "code", "sample"), files);
  return {
    server,
    api,
    repo,
    start: (prompt: string, task: object = {}) =>
      api.call("POST /api/sessions", { body: { repoPath: repo, prompt, agentProvider: "runner", ...task } }),
    archive: (id: string) => api.call("DELETE /api/sessions/:id", { params: { id } }),
    preview: (id: string) => until("there is a preview", async () => (await api.call("GET /api/preview"))[id]),
    /** Archiving ends what the sessions left running. */
    async [Symbol.asyncDispose]() {
      const sessions = await api.call("GET /api/sessions").catch(() => []);
      await Promise.allSettled(sessions.map(({ id }) => api.call("DELETE /api/sessions/:id", { params: { id } })));
      await server.stop();
    },
  };
}

/** The text of a file that a session is about to write. */
export function written(path: string) {
  return until(`${path} is written`, async () =>
    (
      await Bun.file(path)
        .text()
        .catch(() => "")
    ).trim(),
  );
}

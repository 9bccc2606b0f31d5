import { chmodSync, globSync } from "node:fs";
import { join } from "node:path";
import { SESSION_MARKER } from "../../src/herd/sessions/terminal";
import type { Session } from "../../src/herd/wire";
import { killMarked } from "../../src/terminal/processes";
import { prepareAgentHome } from "../../test/support/agent-home";
import { commitFiles, gitSync, makeRepo, writeFiles } from "../../test/support/scratch";
import { startScriptedModel } from "../../test/support/scripted-model";
import { startServer } from "../../test/support/server";
import { until } from "../../test/support/until";
import { EDITS, REPOSITORIES } from "./repositories";
import { TASKS, TRIED_TWO_WAYS } from "./tasks";

/** Its agents keep their permission prompts, so that the demo has one to answer. */
const CAUTIOUS_REPO = "infra";

/** For one agent on a slow machine. */
const START_MS = 120_000;

function makeSamples(home: string) {
  for (const [name, files] of Object.entries(EDITS)) writeFiles(join(home, "edits", name), files);
  for (const [name, files] of Object.entries(REPOSITORIES)) {
    const repo = makeRepo(join(home, "code", name), files);
    for (const path of Object.keys(files)) if (path.startsWith("bin/")) chmodSync(join(repo, path), 0o755);
    commitFiles(repo, {}, "Make the tools executable");
    gitSync(repo, "branch", "release");
  }
}

/** The real server and agent CLIs on a throwaway home, with the scripted model in place of an account. */
export async function startDemo() {
  const model = await startScriptedModel();
  const server = await startServer((home) => {
    const env = prepareAgentHome({ home, modelUrl: model.url });
    makeSamples(home);
    return env;
  });
  const { api } = server;
  const pathOf = (repo: string) => join(server.home, "code", repo);

  /** One agent at a time, which a small machine can bear. */
  async function seed(signal: AbortSignal) {
    async function reaches(params: { id: string }, holds: (session: Session) => unknown) {
      const check = async () => signal.aborted || holds(await api.call("GET /api/sessions/:id", { params }));
      await until("a sample task is under way", check, START_MS);
      signal.throwIfAborted();
    }
    for (const name of Object.keys(REPOSITORIES)) {
      const body = { bypassPermissions: name !== CAUTIOUS_REPO };
      await api.call("PUT /api/repo-config", { query: { repo: pathOf(name) }, body });
    }
    for (const { repo, agent, name, prompt, steer, phase } of TASKS) {
      const body = { repoPath: pathOf(repo), agentProvider: agent, name, prompt };
      const params = { id: (await api.call("POST /api/sessions", { body })).id };
      await reaches(params, (session) => session.phase === (phase === "finished" ? "idle" : phase));
      if (steer) {
        await api.call("POST /api/sessions/:id/reply", { params, body: { text: steer } });
        await reaches(params, (session) => session.activity);
      }
      if (phase === "finished") await api.call("DELETE /api/sessions/:id", { params });
    }
    const { repo, ...task } = TRIED_TWO_WAYS;
    const variants = [{ agentProvider: "claude" }, { agentProvider: "codex" }];
    const tries = await api.call("POST /api/sessions/variants", {
      body: { ...task, repoPath: pathOf(repo), variants },
    });
    for (const { id } of tries.sessions)
      await reaches({ id }, (session) => session.phase === "idle" && session.diffSize?.files);
    await api.call("POST /api/sessions", { body: { repoPath: pathOf(CAUTIOUS_REPO), terminal: true } });
  }

  async function stop() {
    await server.terminate();
    // Closing a terminal leaves what its agent has detached, such as a server started with RUN.
    const ids = globSync("*", { cwd: join(server.stateDir, "sessions") });
    await server.stop();
    await Promise.all(ids.map((id) => killMarked(SESSION_MARKER, id)));
    await model.close();
  }

  return { server, seed, [Symbol.asyncDispose]: stop };
}

/** Aborts on Ctrl-C, and keeps the process alive so that it can clean up. */
export function interruption(): AbortSignal {
  const interrupted = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interrupted.abort());
  return interrupted.signal;
}

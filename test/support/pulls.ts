// Helpers for tests of sessions that have pull requests.
import { createHmac } from "node:crypto";
import type { GitState } from "../../src/delivery/pulls/wire";
import type { NewTask } from "../../src/herd/wire";
import type { TestHerd } from "./herd";
import { commitFiles, writeFiles } from "./scratch";
import { until } from "./until";

export const WEBHOOK_SECRET = "a-secret-of-some-length";

/** For a script: commits what `command` changed. */
export const commitStep = (command: string, message = "Change it") =>
  `RUN: ${command} && git add -A && git -c user.name=Agent -c user.email=agent@example.test commit -qm '${message}'`;

/** It reports a turn for each line as the real CLIs do, and starts in a fraction of their time. */
const QUICK_AGENT = String.raw`[quick]
command = ["sh", "-c", 'state() { printf "\033]7501;state=%s\007" "$1"; }; state idle; while printf "> " && read -r line; do state working; echo heard; state done; done']
prompt = "typed"
`;

export function pullHelpers(herd: TestHerd) {
  const { api } = herd;
  writeFiles(herd.server.stateDir, { "agents.toml": QUICK_AGENT });
  const detail = (id: string) => api.call("GET /api/sessions/:id/git", { params: { id } });

  /** A resting session with no model behind it, and `files` committed on its branch. */
  async function withCommit(files: Record<string, string>, task: Partial<NewTask> = {}) {
    const session = await herd.start("Change the files", { agentProvider: "quick", ...task });
    await herd.rested(session.id);
    return { ...session, head: commitFiles(session.worktreePath, files), params: { id: session.id } };
  }

  return {
    detail,
    withCommit,
    async withPr(files: Record<string, string>, task: Partial<NewTask> = {}, body: { body?: string } = {}) {
      const session = await withCommit(files, task);
      return { ...session, pr: await api.call("POST /api/sessions/:id/git/pr", { params: session.params, body }) };
    },
    configure: (repo: string, body: Record<string, unknown>) =>
      api.call("PUT /api/repo-config", { query: { repo }, body }),
    refresh: (id: string) => api.call("POST /api/sessions/:id/git/refresh", { params: { id } }),
    /** The session's PR, once `holds` is true of it. A failure shows what it waits for. */
    async prWhen(id: string, holds: (pr: GitState) => unknown) {
      const check = async () => [(await api.call("GET /api/git"))[id]].find((pr) => pr && holds(pr));
      return until(`${holds}`, check).catch(async (error) => {
        throw new Error(`${error}\n${JSON.stringify(await detail(id).catch(String), null, 1)}\n${herd.server.log}`);
      });
    },
    holdWhen: (id: string, code: string) =>
      until(`the hold is ${code}`, async () =>
        [(await api.call("GET /api/holds"))[id]].find((it) => it?.code === code),
      ).catch(async (error) => {
        throw new Error(
          `${error}, not ${await herd.hold(id)}\n${JSON.stringify(await detail(id).catch(String), null, 1)}`,
        );
      }),
    /** Sends a signed delivery. */
    webhook(payload: object, secret = WEBHOOK_SECRET) {
      const body = JSON.stringify(payload);
      const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
      const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
      return fetch(`${herd.server.url}/api/webhooks/forge`, { method: "POST", headers, body });
    },
  };
}

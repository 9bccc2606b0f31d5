// The hub as a part of a program: `shepherd serve` embeds it, and `shepherd hub` runs it alone.
import type { z } from "zod";
import { type Clock, every } from "../base/clock";
import type { Db } from "../base/database";
import { inBackground } from "../base/log";
import type { Caller } from "../base/routes";
import type { Setting } from "../base/setting";
import { envValue } from "../base/settings";
import type { Env } from "../base/subprocess";
import { validate } from "../base/validate";
import { authenticate, listWorkspaces, operatorAccess } from "./access";
import { findAgent } from "./agents";
import { readBoard, say } from "./board";
import { type Board, Say } from "./board-wire";
import type { Core } from "./core";
import { ensureWorkspace } from "./directory";
import { createHttp } from "./http";
import { sendNotice } from "./messages";
import { createOperations } from "./operations";
import { prune } from "./prune";
import { Push } from "./push";
import { type HubRules, hubRules } from "./settings";
import { type Signal, Signals } from "./signals";
import { type AgentOperations, type Operation, requests } from "./wire";

export { hubMigrations } from "./tables";

const PRUNE_EVERY_MS = 3600_000;

export interface HubOptions {
  /** With `hubMigrations` applied. */
  db: Db;
  clock: Clock;
  /** Gives the values of `hubSettings`. */
  env?: Env;
  /** Shared by the agents and people of the default workspace. */
  teamToken?: string;
  /** May do everything, like a caller of the scope `full`. */
  operatorToken?: string;
  /** Needed only when other processes share the database. */
  signals?: Signals;
}

export interface Hub {
  /** The default workspace. */
  workspace: { id: string; slug: string };
  /** The agents' calls with no HTTP, in any workspace. */
  agents: AgentOperations;
  hasWorkspace(slug: string): Promise<boolean>;
  board(workspaceId?: string): Promise<Board>;
  say(message: z.infer<typeof Say>, workspaceId?: string): Promise<number[]>;
  /** Mails an agent a word from Shepherd itself. A repeat with the same `key` sends nothing. */
  notify(sessionId: string, body: string, key?: string): Promise<void>;
  /** Hears of each committed change, and returns what ends that. */
  subscribe(listener: (signal: Signal) => void): () => void;
  /**
   * Serves the routes, with or without `/hub` in front. A poll is silent for up to 60 s, so the server's idle timeout
   * must be longer. Without `identify`, or for an anonymous caller, the hub's own tokens decide.
   * `identify` is asked again after each wait, so that a revoked token hears no more.
   */
  fetch(request: Request, identify?: () => Caller): Promise<Response>;
  /** Ends waiting polls, streams and timers. */
  close(): void;
}

export async function createHub(options: HubOptions): Promise<Hub> {
  const { db, clock, env = {}, teamToken, operatorToken, signals = new Signals() } = options;
  const values = Object.entries<Setting>(hubRules).map(([name, row]) => [name, envValue(row, env)]);
  const core: Core = { db, clock, signals, rules: Object.fromEntries(values) as HubRules };
  const home = await ensureWorkspace(core, core.rules.workspace);
  const push = new Push(core);
  const operations = createOperations(core, push);
  const closed = new AbortController();
  const credentials = { defaultWorkspaceId: home, teamToken, operatorToken };
  const http = createHttp({
    core,
    operations,
    closed: closed.signal,
    authenticate: (request, caller) => authenticate(core, credentials, request, caller),
  });
  const stopPruning = every(clock, PRUNE_EVERY_MS, () => inBackground("pruning the hub", prune(core)));

  // Checked as over HTTP: other clients discard a whole reply in which one field is out of bounds.
  const trusted = operations(operatorAccess(home));
  const checked = (Object.keys(requests) as Operation[]).map((name) => [
    name,
    async (request: unknown, signal?: AbortSignal) =>
      trusted[name](validate(requests[name], request, name) as never, signal),
  ]);

  return {
    workspace: { id: home, slug: core.rules.workspace },
    agents: Object.fromEntries(checked) as AgentOperations,
    hasWorkspace: async (slug) => (await listWorkspaces(core, operatorAccess(home))).some((it) => it.slug === slug),
    board: (workspaceId = home) => readBoard(core, workspaceId),
    say: async (message, workspaceId = home) =>
      say(core, workspaceId, core.rules.adminLabel, validate(Say, message, "message")),
    async notify(sessionId, body, key) {
      const agent = await findAgent(core, null, sessionId);
      await sendNotice(
        core,
        agent,
        [agent.id],
        validate(Say.shape.body, body, "notice"),
        key && `notice ${agent.id} ${key}`,
      );
    },
    subscribe: (listener) => signals.subscribe(listener),
    fetch: async (request, identify) => http.fetch(request, { identify }),
    close() {
      stopPruning();
      push.close();
      closed.abort();
    },
  };
}

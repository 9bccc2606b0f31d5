// What a plugin is given, exported as `shepherd/plugin`. It imports nothing, so that it stands alone in an editor.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** plugin.json */
export interface PluginManifest {
  id: string;
  name: string;
  version: string;
  apiVersion: 1;
  enabled?: boolean;
  /** For the reader. Nothing enforces them. */
  capabilities?: string[];
  repository?: string;
}

export interface PluginSession {
  id: string;
  desig: string;
  name: string;
  repoPath: string;
  baseBranch: string;
  branch: string | null;
  status: string;
  phase: string;
  agentProvider: string;
  model: string | null;
  createdAt: number;
  pr: { number: number; url: string; title: string; state: string; checks: string } | null;
}

export interface SpawnDescriptor {
  /** Of the session, or of the job. */
  sessionId: string;
  /** `review` stands for every role but the planner's reviewer and the doc agent. */
  kind: "session" | "review" | "plan-gate" | "doc";
  parentSessionId?: string;
  repoRoot: string;
  model: string | null;
  agentProvider: string;
  argv: string[];
  env: Record<string, string>;
  isolated: boolean;
}

export interface SpawnPatch {
  env?: Record<string, string>;
  extraArgs?: string[];
  /** An absolute path: the agent's home with the login to use. A resume keeps the one that it began with. */
  credentialDir?: string;
}

export interface UiNode {
  /** `stack`, `text`, `badge`, `callout`, `meter`, `key-value` or `action-button`. */
  type: string;
  props?: { [key: string]: Json };
  children?: UiNode[];
}

export interface UiView {
  schemaVersion: 1;
  slot: "settings-panel";
  title?: string;
  root: UiNode;
}

export interface GearItem {
  label: string;
  action: { kind: "url"; href: string } | { kind: "route"; method: "GET" | "POST"; path: string };
}

type Awaitable<T> = T | Promise<T>;

export interface PluginContext {
  manifest: PluginManifest;
  /** Its config.json. `setConfig` changes this very object. */
  config: { [key: string]: Json };
  setConfig(patch: { [key: string]: Json }): void;
  log: { log(...parts: unknown[]): void; warn(...parts: unknown[]): void };
  /** Kept through restarts. */
  state: {
    get<T = Json>(key: string): T | null;
    set(key: string, value: Json): void;
    delete(key: string): void;
    keys(): string[];
  };
  /** The events of `/events`. Returns what ends the subscription. */
  events: { subscribe(listener: (event: string, data: unknown) => unknown): () => void };
  /** The active sessions. */
  sessions: { get(id: string): PluginSession | null; list(): PluginSession[] };
  /** Served at /api/plugins/<id>/<path>, to callers with the full scope. */
  route(method: string, path: string, handler: (request: Request) => Awaitable<Response>): void;
  publishStatus(status: Json): void;
  /** Null removes it. An invalid view leaves the last one in place. */
  publishUI(view: UiView | null): void;
  publishGearItem(item: GearItem | null): void;
  /** A hook that throws, or takes over 5 seconds, is passed over. */
  onSpawn(hook: (spawn: SpawnDescriptor) => Awaitable<SpawnPatch | void>): void;
  /** Call it within `onSpawn` to refuse the launch. */
  abortSpawn(reason: string): never;
}

/** The entry's `register` export. It may return what to run when the server stops. */
export type Register = (ctx: PluginContext) => Awaitable<void | (() => unknown)>;

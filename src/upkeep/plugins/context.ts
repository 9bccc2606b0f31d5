// The `ctx` of one plugin. All that crosses it is copied, so that a plugin cannot change the server's own objects.
import { join } from "node:path";
import { format } from "node:util";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { inBackground, log } from "../../base/log";
import { validate } from "../../base/validate";
import type { Session } from "../../herd/wire";
import type { Parts } from "../parts";
import type { Shelf } from "../shelf";
import type { Json, PluginContext, PluginManifest, PluginSession } from "./api";
import { ABORTED, type Plugin, readJson } from "./plugin";
import { Gear, View } from "./wire";

export type States = Shelf<{ id: string; value: Json }>;

const copy = <T>(value: T): T => JSON.parse(JSON.stringify(value ?? null));

export function routeKey(method: string, path: string): string {
  return `${method.toUpperCase()} ${path.replace(/^\/|\/$/g, "")}`;
}

export function contextOf(
  { herd, pulls }: Parts,
  states: States,
  plugin: Plugin,
  manifest: PluginManifest,
): PluginContext {
  const { info, dir } = plugin;
  const { id } = manifest;
  const { events } = herd.context;
  const readConfig = () => readJson(z.record(z.string(), z.json()), dir, "config.json") ?? {};
  const config = readConfig();
  const prefix = `${id} `;

  function shown(session: Session): PluginSession {
    const { id, desig, name, repoPath, baseBranch, branch, status, phase, agentProvider, model, createdAt } = session;
    const pr = copy(pulls.showing.sessions.get(id)?.pr ?? null);
    return { id, desig, name, repoPath, baseBranch, branch, status, phase, agentProvider, model, createdAt, pr };
  }

  function publish(field: "ui" | "gearItem", schema: z.ZodType, value: unknown): void {
    try {
      Object.assign(info, { [field]: validate(schema.nullable(), copy(value), field) });
      events.publish("plugin:ui", { id });
    } catch (error) {
      log.warn(`[plugin ${id}] What it published was refused`, error);
    }
  }

  return {
    manifest,
    config,
    setConfig(patch) {
      // From the file, which a person may have edited since.
      const next = { ...readConfig(), ...copy(patch) };
      writePrivateFile(join(dir, "config.json"), `${JSON.stringify(next, null, 2)}\n`);
      Object.assign(config, next);
    },
    log: {
      log: (...parts) => log.info(`[plugin ${id}] ${format(...parts)}`),
      warn: (...parts) => log.warn(`[plugin ${id}] ${format(...parts)}`),
    },
    state: {
      get: <T>(key: string) => copy(states.get(prefix + key)?.value) as T | null,
      set: (key, value) =>
        inBackground("Storing a plugin's state", states.put({ id: prefix + key, value: copy(value) })),
      delete: (key) => inBackground("Storing a plugin's state", states.remove(prefix + key)),
      keys: () => states.all().flatMap((it) => (it.id.startsWith(prefix) ? [it.id.slice(prefix.length)] : [])),
    },
    events: {
      subscribe(listener) {
        plugin.listeners.add(listener);
        return () => void plugin.listeners.delete(listener);
      },
    },
    sessions: {
      get(reference) {
        const session = herd.findLive(reference)?.view?.session;
        return session ? shown(session) : null;
      },
      list: () => herd.views().map(({ session }) => shown(session)),
    },
    route: (method, path, handler) => void plugin.routes.set(routeKey(method, path), handler),
    publishStatus(status) {
      info.status = copy(status);
      events.publish("plugin:status", { id, health: info.health });
    },
    publishUI: (view) => publish("ui", View, view),
    publishGearItem: (item) => publish("gearItem", Gear, item),
    onSpawn: (hook) => void plugin.spawnHooks.add(hook),
    abortSpawn(reason) {
      throw new Fault(409, ABORTED, `The plugin ${manifest.name} refused the launch: ${reason}`);
    },
  };
}

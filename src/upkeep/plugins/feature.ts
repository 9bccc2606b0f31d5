import { existsSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { z } from "zod";
import type { Feature } from "../../base/feature";
import { log } from "../../base/log";
import { validate } from "../../base/validate";
import type { Spawn, SpawnPatch } from "../../herd/extension";
import { namesIn } from "../../herd/worktree/disk";
import type { Parts } from "../parts";
import { pluginsFolder } from "../settings";
import { Shelf } from "../shelf";
import type { SpawnDescriptor } from "./api";
import { contextOf, type States } from "./context";
import { Plugin } from "./plugin";
import { pluginRoutes, servePlugin } from "./routes";

const KINDS: Record<string, SpawnDescriptor["kind"]> = { planner: "plan-gate", docAgent: "doc" };

const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
const Argument = z.string().refine((text) => !text.includes("\0"), "has a NUL");
const Patch = z.object({
  env: z.record(z.string().regex(/^\w+$/), Argument).optional(),
  extraArgs: z.array(Argument).optional(),
  credentialDir: Argument.refine(
    (path) => isAbsolute(path) && isFolder(path),
    "is no folder's absolute path",
  ).optional(),
});

export type PluginsApi = ReturnType<typeof pluginRoutes>;

export async function createPlugins(parts: Parts): Promise<Feature<PluginsApi>> {
  const { herd } = parts;
  const folder = pluginsFolder(herd.context);
  const states: States = await Shelf.open(herd.context.db, "plugin-state");
  const plugins: Plugin[] = [];
  const loaded = (): Plugin[] => plugins.filter(({ isLoaded }) => isLoaded);
  const found = (isFolder(folder) ? namesIn(folder) : [])
    .filter((name) => !name.startsWith(".") && name !== "node_modules")
    .sort()
    .map((name) => join(folder, name))
    // A link that leads nowhere is a broken plugin, and is shown as one.
    .filter((path) => isFolder(path) || !existsSync(path))
    .map((dir) => new Plugin(herd, dir));

  const blame = (error: unknown): void => {
    const stack = error instanceof Error ? (error.stack ?? "") : "";
    found.find(({ dir }) => stack.includes(`${dir}/`))?.mark(error);
  };
  if (found.length > 0) {
    process.on("unhandledRejection", blame);
    // The error of a plugin's socket or stream names none of its files, so no exception can be taken for the server's own.
    process.on("uncaughtException", (error) => {
      log.warn("An exception was not caught", error);
      blame(error);
    });
  }

  for (const plugin of found) {
    const taken = loaded().map(({ info }) => info.id);
    if (await plugin.load(taken, (manifest) => contextOf(parts, states, plugin, manifest))) plugins.push(plugin);
  }
  if (plugins.length > 0) herd.extensions.push({ spawn: (spawn) => askForPatches(loaded(), spawn) });

  const release = herd.context.events.subscribe(({ event, data }) => {
    // A plugin that publishes on every event would otherwise never stop.
    if (event.startsWith("plugin:")) return;
    for (const plugin of loaded()) {
      for (const listener of plugin.listeners) {
        Promise.try(() => listener(event, structuredClone(data))).catch((error) => plugin.mark(error));
      }
    }
  });

  return {
    routes: pluginRoutes(plugins, folder),
    mounts: { "/api/plugins/": (request, caller) => servePlugin(plugins, request, caller) },
    start: async () => async () => {
      release();
      await Promise.all(plugins.map((plugin) => plugin.stop()));
    },
  };
}

async function askForPatches(plugins: Plugin[], spawn: Spawn): Promise<SpawnPatch[]> {
  const descriptor: SpawnDescriptor = {
    sessionId: spawn.id,
    kind: spawn.role === null ? "session" : (KINDS[spawn.role] ?? "review"),
    parentSessionId: spawn.parentId ?? undefined,
    repoRoot: spawn.repoPath,
    model: spawn.model,
    agentProvider: spawn.provider,
    argv: spawn.argv,
    env: spawn.env,
    isolated: true,
  };
  const patches: SpawnPatch[] = [];
  for (const plugin of plugins) {
    for (const hook of plugin.spawnHooks) {
      const ask = async () => validate(Patch.nullish(), await hook(structuredClone(descriptor)), "onSpawn's patch");
      const patch = await plugin.guard(ask);
      if (patch) patches.push(patch);
    }
  }
  return patches;
}

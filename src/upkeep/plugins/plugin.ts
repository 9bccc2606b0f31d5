// One plugin: loading it, and calling into it so that no failure of its own reaches the server.
import { existsSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import type { z } from "zod";
import { errorCode, errorMessage, Fault } from "../../base/errors";
import { readTextFile } from "../../base/files";
import { log } from "../../base/log";
import { validate } from "../../base/validate";
import type { Herd } from "../../herd/herd";
import type { PluginContext, PluginManifest } from "./api";
import { Manifest, type PluginInfo } from "./wire";

const HOOK_LIMIT_MS = 5000;
/** Its modules have to be compiled first. */
const LOAD_LIMIT_MS = 15_000;
export const ABORTED = "plugin_aborted";

export function readJson<Schema extends z.ZodType>(schema: Schema, dir: string, name: string): z.output<Schema> | null {
  const text = readTextFile(join(dir, name));
  try {
    return text?.trim() ? validate(schema, JSON.parse(text), name) : null;
  } catch (error) {
    throw error instanceof SyntaxError ? new Error(`${name}: ${error.message}`) : error;
  }
}

export class Plugin {
  readonly info: PluginInfo;
  readonly dir: string;
  readonly routes = new Map<string, Parameters<PluginContext["route"]>[2]>();
  readonly spawnHooks = new Set<Parameters<PluginContext["onSpawn"]>[0]>();
  readonly listeners = new Set<(event: string, data: unknown) => unknown>();
  /** Only then is it called. */
  isLoaded = false;
  private teardown: unknown;

  constructor(
    private readonly herd: Herd,
    folder: string,
  ) {
    const id = basename(folder);
    this.dir = existsSync(folder) ? realpathSync(folder) : folder;
    this.info = { id, name: id, version: "", health: "ok", lastError: null, status: null, ui: null, gearItem: null };
  }

  /** False if its manifest turns it off. */
  async load(taken: string[], contextFor: (manifest: PluginManifest) => PluginContext): Promise<boolean> {
    let isEnabled = true;
    const work = async (): Promise<boolean> => {
      if (!existsSync(this.dir)) throw new Error(`The link ${this.dir} leads nowhere.`);
      const manifest = readJson(Manifest, this.dir, "plugin.json");
      if (!manifest) throw new Error("plugin.json is missing or empty.");
      isEnabled = manifest.enabled !== false;
      if (!isEnabled) return false;
      if (taken.includes(manifest.id)) throw new Error(`Another plugin has the id ${manifest.id}.`);
      Object.assign(this.info, { id: manifest.id, name: manifest.name, version: manifest.version });
      const entry = ["index.ts", "index.js"].map((name) => join(this.dir, name)).find(existsSync);
      const { register } = await import(entry ?? Bun.resolveSync("./", this.dir));
      if (typeof register !== "function") throw new Error("Its entry exports no function `register`.");
      this.teardown = await register(contextFor(manifest));
      return true;
    };
    this.isLoaded = (await this.guard(work, LOAD_LIMIT_MS).catch((error) => this.mark(error))) === true;
    return isEnabled;
  }

  async stop(): Promise<void> {
    const { teardown } = this;
    this.isLoaded = false;
    if (typeof teardown === "function") await this.guard(() => teardown()).catch((error) => this.mark(error));
  }

  /** Undefined if `work` failed or took too long, which marks the plugin. Only `abortSpawn` gets through. */
  async guard<T>(work: () => T | Promise<T>, limitMs = HOOK_LIMIT_MS): Promise<T | undefined> {
    const late = Promise.withResolvers<never>();
    const expire = (): void => late.reject(new Fault(504, "plugin_late", `It took over ${limitMs / 1000} seconds.`));
    const cancel = this.herd.context.clock.after(limitMs, expire);
    try {
      return await Promise.race([work(), late.promise]);
    } catch (error) {
      if (errorCode(error) === ABORTED) throw error;
      return this.mark(error);
    } finally {
      cancel();
    }
  }

  mark(error: unknown): undefined {
    const [health, lastError] = [
      errorCode(error) === "plugin_late" ? "timed-out" : "errored",
      errorMessage(error),
    ] as const;
    if (lastError === this.info.lastError) return;
    const { id } = Object.assign(this.info, { health, lastError });
    log.warn(`[plugin ${id}] ${lastError}`);
    this.herd.context.events.publish("plugin:status", { id, health });
  }
}

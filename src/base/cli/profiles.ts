import { readOptionalFile } from "../env-file";
import { errorMessage } from "../errors";
import type { Env } from "../subprocess";
import { usage } from "./exit";

export interface Profile {
  url?: string;
  token?: string;
}

export interface Config {
  default_profile?: string;
  profiles?: Record<string, Profile>;
}

export function configPath(env: Env): string {
  return `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/shepherd/config.toml`;
}

/** Checked by hand, because this runs at every start and zod would double its time. */
export async function readConfig(env: Env): Promise<Config> {
  const path = configPath(env);
  const text = await readOptionalFile(path);
  if (text === null) return {};
  try {
    const config: Config = Bun.TOML.parse(text);
    const texts: [string, unknown][] = [["default_profile", config.default_profile]];
    for (const [name, profile] of Object.entries(config.profiles ?? {})) {
      if (typeof profile !== "object") throw new Error(`profiles.${name} must be a table`);
      texts.push([`profiles.${name}.url`, profile.url], [`profiles.${name}.token`, profile.token]);
    }
    const [wrong] = texts.find(([, value]) => value !== undefined && typeof value !== "string") ?? [];
    if (wrong) throw new Error(`${wrong} must be a string`);
    return config;
  } catch (error) {
    throw usage(`${path}: ${errorMessage(error)}`);
  }
}

export async function saveProfile(env: Env, name: string, profile: Profile): Promise<void> {
  const { chmodSync, existsSync, realpathSync } = await import("node:fs");
  const { makePrivateDir, writePrivateFile } = await import("../files");
  const config = await readConfig(env);
  const path = configPath(env);
  chmodSync(makePrivateDir(path.slice(0, path.lastIndexOf("/"))), 0o700);
  const text = Bun.TOML.stringify({ ...config, profiles: { ...config.profiles, [name]: profile } });
  writePrivateFile(existsSync(path) ? realpathSync(path) : path, text ?? "");
}

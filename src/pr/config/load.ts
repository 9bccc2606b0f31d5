import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { errorMessage } from "../../base/errors";
import { readTextFile } from "../../base/files";
import { defaultConfig, type PrConfig } from "./defaults";

/** A real file has a few dozen lines. */
const MAX_CONFIG_BYTES = 256 * 1024;

/** `dir` and each folder above it, nearest first. */
export function ancestors(dir: string): string[] {
  const path = resolve(dir);
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

/** Anyone can put a file in /tmp, and it must not steer, or run as, whoever works below it. */
export function plantedByOther(path: string): boolean {
  const { uid } = statSync(path);
  return uid !== 0 && uid !== process.getuid?.() && (statSync(dirname(path)).mode & 0o1002) === 0o1002;
}

/** Merges every `.pr-shepherdrc.yml` from home and the root down to `cwd`. Problems are warnings. */
export async function loadConfig(cwd: string, home: string, warn: (message: string) => void): Promise<PrConfig> {
  const config = defaultConfig();
  for (const dir of [...new Set([...ancestors(cwd), resolve(home)])].reverse()) {
    const path = join(dir, ".pr-shepherdrc.yml");
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) continue;
      if (!stats.isFile() || stats.size > MAX_CONFIG_BYTES) throw new Error("not a regular file of at most 256 KB");
      if (plantedByOther(path)) throw new Error("another user put it in a shared folder");
      const source = readTextFile(path) ?? "";
      if (source.includes("\0")) throw new Error("not UTF-8 text; save it as UTF-8");
      const { overlayConfig } = await import("./parse");
      overlayConfig(config, source, (line, problem) => warn(`${path}:${line}: ${problem}`));
    } catch (error) {
      warn(`${path}: ${errorMessage(error)}. The file is ignored.`);
    }
  }
  return config;
}

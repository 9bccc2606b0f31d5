import { globSync } from "node:fs";
import { packageRoot } from "../../src/base/bundles";

/** Where a real program is, or null after naming it, so that its tests can be skipped. In CI it must be there. */
export function findProgram(name: string): string | null {
  const folders = [process.env.PATH, `${packageRoot}/.test-tools/bin`, ...globSync("/usr/lib/postgresql/*/bin")];
  const path = Bun.which(name, { PATH: folders.join(":") });
  if (path) return path;
  if (process.env.CI) throw new Error(`${name} is not installed, and CI skips nothing`);
  console.warn(`${name} is not installed: skipping the tests that need it`);
  return null;
}

// Loads one of the package's TypeScript entries into Node or Bun. The packaged Bun bundles it on first use.
import { execFileSync } from "node:child_process";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";

export function load(entry) {
  const root = fileURLToPath(new URL("..", import.meta.url)).slice(0, -1);
  const launch = 'root=$0; . "$root/lib/launch.sh"; launch "$root/lib/bundle.ts" "$1"';
  return createRequire(import.meta.url)(execFileSync("sh", ["-c", launch, root, entry], { encoding: "utf8" }).trim());
}

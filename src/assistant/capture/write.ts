import { copyFile, mkdir, readdir } from "node:fs/promises";
import { basename, join } from "node:path";
import { packageRoot } from "../../base/bundles";
import { usage } from "../../base/cli/exit";
import { readTextFile } from "../../base/files";

const SOURCE = join(packageRoot, "extension");
const COPIED = [
  ...["manifest.json", "popup.html", "options.html", "style.css"].map((name) => join(SOURCE, name)),
  join(packageRoot, "web/design/tokens.css"),
  join(packageRoot, "web/phone/public/icon-192.png"),
];

/** Writes the loadable extension. It replaces an earlier copy, and no one else's files. */
export async function writeExtension(dir: string): Promise<void> {
  await mkdir(dir, { recursive: true });
  const isOurs = readTextFile(join(dir, "manifest.json"))?.includes('"Shepherd Capture"');
  if (dir === SOURCE || (!isOurs && (await readdir(dir)).length > 0)) {
    throw usage(`${dir} holds other files. Name a new or empty folder.`);
  }
  for (const path of COPIED) await copyFile(path, join(dir, basename(path)));
  await Bun.build({ entrypoints: ["popup.ts", "options.ts"].map((name) => join(SOURCE, name)), outdir: dir });
}

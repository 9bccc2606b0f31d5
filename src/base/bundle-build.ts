import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import { type BundleOptions, cacheDir, fingerprint, packageRoot, type Stamp } from "./bundles";
import { writePrivateFile } from "./files";

/** Long enough that no running program still loads from it; an install that does need it builds it again. */
const KEEP_BUNDLE_MS = 30 * 24 * 3600_000;

/** Builds into a folder named after its content, which appears whole or not at all. */
export async function buildBundle(entry: string, options: BundleOptions, stampPath: string): Promise<string> {
  const startedAt = Date.now();
  const bundles = join(cacheDir(), "bundles");
  mkdirSync(bundles, { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(join(bundles, "draft-"));
  try {
    const built = await Bun.build({
      ...options,
      entrypoints: [join(packageRoot, entry)],
      outdir: draft,
      metafile: true,
    });
    const hasher = new Bun.CryptoHasher("sha256").update(Bun.version);
    for (const output of built.outputs) {
      if (output.kind !== "bytecode") hasher.update(await Bun.file(output.path).bytes());
    }
    const dir = join(bundles, `${basename(entry)}-${hasher.digest("hex").slice(0, 20)}`);
    const outputs = built.outputs.map((output) => join(dir, relative(draft, output.path)));
    if (existsSync(dir) && !outputs.every((output) => existsSync(output))) rmSync(dir, { recursive: true });
    publish(draft, dir);

    // Dependencies are pinned, so package.json stands for all of node_modules.
    const sources = Object.keys(built.metafile?.inputs ?? {})
      .filter((input) => !input.includes("node_modules/"))
      .map((input) => resolve(input))
      .concat(join(packageRoot, "package.json"));
    const editedMeanwhile = sources.some((source) => {
      const editedAt = Bun.file(source).lastModified;
      return editedAt >= startedAt && editedAt <= Date.now();
    });
    if (!editedMeanwhile) {
      const stamp: Stamp = {
        dir,
        files: [...sources, ...outputs.slice(0, 1)].map((path) => [path, fingerprint(path)]),
      };
      writePrivateFile(stampPath, JSON.stringify(stamp));
    }
    pruneOld(bundles, dir);
    return dir;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}

function publish(draft: string, dir: string): void {
  try {
    renameSync(draft, dir);
  } catch (error) {
    // Another process published the same content first.
    if (!existsSync(dir)) throw error;
  }
}

function pruneOld(bundles: string, keep: string): void {
  for (const name of readdirSync(bundles)) {
    const dir = join(bundles, name);
    const madeAt = statSync(dir, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (dir !== keep && Date.now() - madeAt > KEEP_BUNDLE_MS) rmSync(dir, { recursive: true, force: true });
  }
}

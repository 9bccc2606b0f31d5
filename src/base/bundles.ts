// Bundles are made on first use and cached. This file is on the start path of every command, so it
// imports nothing: loading node:fs alone would double the start time.

/** The installed package. The bundler inlines this, so it also holds inside a bundle. */
export const packageRoot: string = import.meta.dir.slice(0, -"/src/base".length);

export type BundleOptions = Omit<Bun.BuildConfig, "entrypoints" | "outdir">;

/** Remembers which bundle the source files gave, so that a start need not read and hash them. */
export interface Stamp {
  dir: string;
  /** Every source file and the bundle's main file, with its fingerprint. */
  files: [path: string, fingerprint: string][];
}

export function cacheDir(): string {
  return `${process.env.XDG_CACHE_HOME || `${process.env.HOME}/.cache`}/shepherd`;
}

export function fingerprint(path: string): string {
  const file = Bun.file(path);
  return `${file.size}:${file.lastModified}`;
}

/** The folder that holds the bundle of `entry`, a path within the package. */
export async function bundleDir(entry: string, options: BundleOptions): Promise<string> {
  const key = Bun.hash(JSON.stringify([packageRoot, Bun.version, entry, options])).toString(36);
  const stampPath = `${cacheDir()}/stamps/${key}.json`;
  const stamp: Stamp | null = await Bun.file(stampPath)
    .json()
    .catch(() => null);
  if (stamp?.files.every(([path, known]) => fingerprint(path) === known)) return stamp.dir;
  const { buildBundle } = await import("./bundle-build");
  return buildBundle(entry, options, stampPath);
}

/** A bytecode bundle for Bun. It is CommonJS, so the entry cannot use top-level `await`. */
export async function programBundle(entry: string): Promise<string> {
  const options = { target: "bun", format: "cjs", bytecode: true, minify: true, naming: "main.cjs" } as const;
  return `${await bundleDir(entry, options)}/main.cjs`;
}

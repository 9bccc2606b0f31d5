import { packageRoot } from "./bundles";

/**
 * The command line of every Bun process that Shepherd starts. Without these flags Bun loads `.env` and runs the
 * `preload` of `bunfig.toml` from the working directory, which is usually someone's repository.
 */
export function bunCommand(...args: string[]): string[] {
  return [process.execPath, "--no-env-file", "--no-install", "--config=/dev/null", ...args];
}

/** Runs one of the package's entries from its bundle. The line stays valid when the package is upgraded in place. */
export function programCommand(entry: string, ...args: string[]): string[] {
  return bunCommand(`${packageRoot}/src/base/boot.ts`, entry, ...args);
}

/** One shell string, for the places that accept nothing else, such as an agent's hook settings. */
export function shellQuote(argv: string[]): string {
  return argv.map((word) => (/^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`)).join(" ");
}

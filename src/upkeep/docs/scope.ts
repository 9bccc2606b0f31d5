// Which files the `docs` globs of shepherd.toml name. Pure.
import picomatch from "picomatch";

/** A folder stands for all that is in it, with or without its slash. */
function widen(glob: string): string[] {
  if (glob.endsWith("/")) return [`${glob}**`];
  return picomatch.scan(glob).isGlob ? [glob] : [glob, `${glob}/**`];
}

export function scopeOf(globs: string[]): (path: string) => boolean {
  const isNamed = picomatch(globs.filter((glob) => !glob.startsWith("!")).flatMap(widen));
  const excluded = globs.filter((glob) => glob.startsWith("!")).map((glob) => glob.replace(/^!\/?/, ""));
  const isExcluded = picomatch([...excluded.flatMap(widen), "shepherd.toml"], { dot: true });
  return (path) => isNamed(path) && !isExcluded(path);
}

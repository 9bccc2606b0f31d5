import { watch } from "node:fs";

const GATHER_MS = 40;

/**
 * Tells of changes to a file or in a folder, with the names concerned, and returns what ends that. It waits a moment
 * first: of events that follow each other closely only the first is reported, and the file may be half-written then.
 */
export function watchChanges(path: string, changed: (names: string[]) => void): () => void {
  const names = new Set<string>();
  let due: ReturnType<typeof setTimeout> | undefined;
  const tell = (): void => {
    const gathered = [...names];
    names.clear();
    due = undefined;
    changed(gathered);
  };
  const gather = (name?: string | null): void => {
    if (name) names.add(name);
    due ??= setTimeout(tell, GATHER_MS);
  };
  const watcher = watch(path, { persistent: false }, (_, name) => gather(name)).on("error", () => gather());
  return () => {
    clearTimeout(due);
    watcher.close();
  };
}

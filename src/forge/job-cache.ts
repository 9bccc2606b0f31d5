// A finished job never changes: a rerun is a new job.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { writePrivateFile } from "../base/files";
import type { Job } from "./types";

/** Few PRs stay on one failing head for longer, and those only download it again. */
const KEEP_MS = 3 * 24 * 3600_000;

/** A job whose log could not be had is not kept, so it is asked for again. */
export async function cachedJob(cacheDir: string | undefined, key: string, read: () => Promise<Job>): Promise<Job> {
  if (!cacheDir) return read();
  const dir = join(cacheDir, "jobs");
  const path = join(dir, `${createHash("sha256").update(key).digest("hex")}.json`);
  const known = bestEffort((): Job => JSON.parse(readFileSync(path, "utf8")));
  if (known) return known;
  const job = await read();
  if (job.log !== null) {
    bestEffort(() => writePrivateFile(path, JSON.stringify(job)));
    bestEffort(() => prune(dir));
  }
  return job;
}

/** A missing file, a damaged one or a full disk costs a download and nothing else. */
function bestEffort<T>(work: () => T): T | null {
  try {
    return work();
  } catch {
    return null;
  }
}

function prune(dir: string): void {
  for (const name of readdirSync(dir)) {
    const path = join(dir, name);
    if (Date.now() - statSync(path).mtimeMs > KEEP_MS) rmSync(path, { force: true });
  }
}

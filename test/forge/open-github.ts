import { openForge } from "../../src/forge/open";
import type { Forge, OpenOptions } from "../../src/forge/types";
import type { GitHub } from "../support/github/server";
import { cleanEnv } from "../support/scratch";

/** A forge for a repository of the stand-in. */
export function openGitHub(github: GitHub, options: Partial<OpenOptions> = {}) {
  const env = { ...cleanEnv("/nonexistent"), ...github.env };
  return openForge({ cwd: "/", env, repo: { host: "github.com", owner: "owner", name: "repo" }, ...options });
}

/** What a tick reads: the PR, then every failed job at once. */
export async function readWithEvidence(forge: Forge, number: number) {
  const pr = await forge.readPr(number);
  const failed = pr.checks.filter(({ conclusion }) => conclusion === "FAILURE");
  return { pr, jobs: await Promise.all(failed.map((check) => forge.readJob(check))) };
}

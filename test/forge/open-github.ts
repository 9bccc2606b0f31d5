import { openForge } from "../../src/forge/open";
import type { OpenOptions } from "../../src/forge/types";
import type { GitHub } from "../support/github/server";
import { cleanEnv } from "../support/scratch";

/** A forge for a repository of the stand-in. */
export function openGitHub(github: GitHub, options: Partial<OpenOptions> = {}) {
  const env = { ...cleanEnv("/nonexistent"), ...github.env };
  return openForge({ cwd: "/", env, repo: { host: "github.com", owner: "owner", name: "repo" }, ...options });
}

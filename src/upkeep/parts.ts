import { z } from "zod";
import type { Jobs } from "../delivery/jobs/feature";
import type { Pulls } from "../delivery/pulls/feature";
import type { Herd } from "../herd/herd";

export interface Parts {
  herd: Herd;
  jobs: Jobs;
  pulls: Pulls;
}

export const DAY_MS = 24 * 3600_000;

export const RepoQuery = z.object({ repo: z.string().min(1) });

import { z } from "zod";
import { route } from "../base/routes";
import type { Herd } from "../herd/herd";
import { queryFlag } from "../herd/wire";
import type { BackupSchedule } from "./backups/schedule";
import { cleanUp } from "./cleanup/schedule";
import type { Doctor } from "./diagnostics/doctor";
import { Backup, Backups, Diagnostics } from "./wire";

export function careRoutes(herd: Herd, doctor: Doctor, backups: BackupSchedule) {
  return {
    "GET /api/diagnostics": route({
      summary: "Checks of the machine and its programs, at most a minute old",
      scope: "full",
      query: z.object({ refresh: queryFlag(false) }),
      response: Diagnostics,
      handle: ({ query }) => doctor.read(query.refresh),
    }),
    "POST /api/diagnostics/fix": route({
      summary: "Run a check's fix, and probe again",
      scope: "full",
      body: z.object({ checkId: z.string().max(100) }),
      response: Diagnostics,
      handle: ({ body }) => doctor.fix(body.checkId),
    }),
    "GET /api/backups": route({
      summary: "The backups of the database",
      scope: "full",
      response: Backups,
      handle: () => backups.list(),
    }),
    "POST /api/backups": route({
      summary: "Make and verify a backup now",
      scope: "full",
      response: Backup,
      status: 201,
      handle: () => backups.make(),
    }),
    "POST /api/cleanup": route({
      summary: "Run the reaper, the temp sweep and branch pruning now",
      scope: "full",
      response: z.object({ runaways: z.array(z.number()), prunedBranches: z.array(z.string()) }),
      handle: () => cleanUp(herd),
    }),
  };
}

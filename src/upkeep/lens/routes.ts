import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { RepoQuery } from "../parts";
import { Lens, Range, Signal } from "../wire";
import { readLens, readSignals } from "./lens";

export function lensRoutes(herd: Herd) {
  const { db } = herd.context;
  return {
    "GET /api/usage/delivery": route({
      summary: "Lead time, first-pass rate, rework and incidents of the tasks merged in a range",
      scope: "read",
      query: z.object({ range: Range.default("7d") }),
      response: Lens,
      handle: ({ query }) => readLens(db, query.range, herd.now()),
    }),
    "GET /api/signals": route({
      summary: "A repository's newest corrections, findings and incidents",
      scope: "full",
      query: RepoQuery,
      response: z.array(Signal),
      handle: async ({ query }) => readSignals(db, await repoAt(herd, query.repo)),
    }),
  };
}

import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { RepoQuery } from "../parts";
import { Readiness } from "../wire";
import { scanReadiness } from "./scan";

export function readinessRoutes(herd: Herd) {
  return {
    "GET /api/readiness": route({
      summary: "Which guardrails a repository has for agents, with a task for each that it lacks",
      scope: "read",
      query: RepoQuery,
      response: Readiness,
      handle: async ({ query }) => scanReadiness(await repoAt(herd, query.repo)),
    }),
  };
}

import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { RepoQuery } from "../parts";
import { docAgentEnabled } from "../settings";
import { DocRun } from "../wire";
import type { DocRuns } from "./runs";

export function docRoutes(herd: Herd, runs: DocRuns) {
  return {
    "POST /api/doc-agent": route({
      summary: "Start the doc agent on a repository's default branch",
      scope: "full",
      query: RepoQuery,
      response: DocRun,
      status: 202,
      async handle({ query }) {
        if (!herd.context.settings.get(docAgentEnabled)) {
          throw new Fault(404, "doc_agent_off", "The doc agent is off. Start the server with SHEPHERD_DOC_AGENT=1.");
        }
        return DocRun.parse(await runs.begin(await repoAt(herd, query.repo), "manual"));
      },
    }),
    "GET /api/doc-agent/runs": route({
      summary: "The doc agent's runs on a repository, newest first",
      scope: "full",
      query: RepoQuery,
      response: z.array(DocRun),
      handle: async ({ query }) => z.array(DocRun).parse(runs.of(await repoAt(herd, query.repo)).reverse()),
    }),
  };
}

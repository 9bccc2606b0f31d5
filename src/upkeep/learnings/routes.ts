import { z } from "zod";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import { repoAt } from "../../herd/sessions/create";
import { Ok } from "../../herd/wire";
import { RepoQuery } from "../parts";
import { Learning, RuleText } from "../wire";
import type { Book } from "./book";
import type { Distillery } from "./distil";

const UNHEALTHY_FAILURES = 3;

export function learningRoutes(herd: Herd, book: Book, distillery: Distillery) {
  const action = (name: "dismiss" | "retire" | "restore" | "promote", summary: string) =>
    route({ summary, scope: "full", response: Learning, handle: ({ params }) => book[name](params.id) });
  return {
    "GET /api/learnings": route({
      summary: "A repository's house rules, and how its distiller fares",
      scope: "full",
      query: RepoQuery,
      response: z.object({
        learnings: z.array(Learning),
        distiller: z.object({ running: z.boolean(), healthy: z.boolean(), error: z.string().nullable() }),
      }),
      async handle({ query }) {
        const repoPath = await repoAt(herd, query.repo);
        const { key = null, failures = 0, error = null } = distillery.states.get(repoPath) ?? {};
        const distiller = { running: key !== null, healthy: failures < UNHEALTHY_FAILURES, error };
        return { learnings: book.of(repoPath), distiller };
      },
    }),
    "GET /api/learnings/pending": route({
      summary: "The proposed rules of all repositories",
      scope: "full",
      response: z.array(Learning),
      handle: () => book.pending(),
    }),
    "POST /api/learnings/distill": route({
      summary: "Run the distiller on a repository now",
      scope: "full",
      query: RepoQuery,
      response: Ok,
      status: 202,
      async handle({ query }) {
        await distillery.begin(await repoAt(herd, query.repo));
        return { ok: true as const };
      },
    }),
    "POST /api/learnings/:id/approve": route({
      summary: "Bring a proposed rule into force, in your own words if you give some",
      scope: "full",
      body: z.strictObject({ rule: RuleText.optional() }).default({}),
      response: Learning,
      handle: ({ params, body }) => book.approve(params.id, body.rule),
    }),
    "POST /api/learnings/:id/dismiss": action("dismiss", "Turn a proposed rule down"),
    "POST /api/learnings/:id/retire": action("retire", "Stop giving a rule to agents"),
    "POST /api/learnings/:id/restore": action("restore", "Bring a retired rule back"),
    "POST /api/learnings/:id/promote": action("promote", "Open a pull request that adds the rule to CLAUDE.md"),
  };
}

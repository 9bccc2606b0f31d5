// The few REST endpoints that GraphQL cannot replace.
import { Hono } from "hono";
import type { State } from "./state";

const NOT_FOUND = { message: "Not Found" };

/** Logs are served from `storageUrl`, another origin, as GitHub's are. */
export function restRoutes(state: State, storageUrl: string) {
  const repoOf = ({ owner, name }) => state.repos.get(`${owner}/${name}`);
  return new Hono()
    .notFound((c) => c.json(NOT_FOUND, 404))
    .get("/repos/:owner/:name/pulls/:number", (c) => {
      const pr = repoOf(c.req.param())?.prs.find(({ number }) => number === Number(c.req.param("number")));
      if (!pr) return c.notFound();
      const { mergeable, mergeStateStatus } = pr.onRecheck ?? pr;
      const body = {
        state: pr.state === "OPEN" ? "open" : "closed",
        merged: pr.state === "MERGED",
        mergeable: mergeable === "UNKNOWN" ? null : mergeable === "MERGEABLE",
        mergeable_state: mergeStateStatus.toLowerCase(),
        head: { sha: pr.headSha },
      };
      const etag = `"${Bun.hash(JSON.stringify(body))}"`;
      return c.req.header("if-none-match") === etag ? c.body(null, 304) : c.json(body, 200, { etag });
    })
    .get("/repos/:owner/:name/collaborators/:login/permission", (c) => {
      const role = repoOf(c.req.param())?.collaborators[c.req.param("login")]?.toLowerCase();
      return role
        ? c.json({ role_name: role, permission: { maintain: "write", triage: "read" }[role] ?? role })
        : c.notFound();
    })
    .get("/repos/:owner/:name/actions/jobs/:id/logs", (c) =>
      logOf(state, c.req.param("id")) === undefined
        ? c.notFound()
        : c.redirect(`${storageUrl}/logs/${c.req.param("id")}?signature=signed-link`),
    );
}

export function logOf(state: State, jobId: string) {
  return state.checks.find((check) => state.serial(check) === Number(jobId))?.log;
}

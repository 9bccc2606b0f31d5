import { z } from "zod";
import { errorMessage } from "../../base/errors";
import { inBackground } from "../../base/log";
import { Reply, route } from "../../base/routes";
import { slugOf } from "../../forge/issues/references";
import type { Issue } from "../../forge/issues/types";
import { repoAt } from "../../herd/sessions/create";
import { Ok, queryFlag } from "../../herd/wire";
import type { Drain } from "../drain/driver";
import { outlineOf } from "../epics/graph";
import { type Backlogs, kindOf } from "./backlog";
import { findIssueForge, issueForge, MAX_LISTED, type Parts } from "./parts";
import { startIssues } from "./start";
import type { UpNext } from "./up-next";
import { Backlog, InRepo, IssueList, ListedIssue, OpenPr, StartRequest, StartResult, UpNextSnapshot } from "./wire";

const NewIssue = z.strictObject({
  ...InRepo.shape,
  title: z.string().trim().min(1).max(200),
  body: z.string().max(16_000).default(""),
});

function listed(issue: Issue): ListedIssue {
  const { number, title, body, url, labels, createdAt, assignees } = issue;
  const blockedBy = issue.blockedBy?.filter(({ isOpen }) => isOpen).map((link) => link.number);
  const isEpic = outlineOf(issue, "") !== null;
  return { number, title, body, url, labels, createdAt, assignees, author: issue.author.login, blockedBy, isEpic };
}

export function issueRoutes(parts: Parts, drain: Drain, backlogs: Backlogs, upNext: UpNext) {
  const { herd, pulls } = parts;
  return {
    "GET /api/backlog": route({
      summary: "Every repository with its counts of open issues and pull requests",
      scope: "full",
      response: Backlog,
      handle: () => backlogs.read(),
    }),
    "GET /api/issues": route({
      summary: `A repository's open issues: the newest ${MAX_LISTED}`,
      scope: "full",
      query: InRepo,
      response: IssueList,
      async handle({ query }) {
        const forge = await findIssueForge(parts, await repoAt(herd, query.repo));
        const unread = {
          slug: forge && slugOf(forge.repo),
          webUrl: forge?.issues.webUrl ?? null,
          viewer: null,
          issues: [],
          total: null,
        };
        if (!forge) return unread;
        try {
          const { viewer, issues, total } = await forge.issues.list({ limit: MAX_LISTED });
          return { ...unread, viewer, total, issues: issues.map(listed) };
        } catch (error) {
          return { ...unread, error: "fetch_failed" as const, message: errorMessage(error) };
        }
      },
    }),
    "POST /api/issues": route({
      summary: "File an issue",
      scope: "submit",
      body: NewIssue,
      response: ListedIssue.extend({ slug: z.string() }),
      status: 201,
      async handle({ body: { repo, ...text } }) {
        const repoPath = await repoAt(herd, repo);
        const forge = await issueForge(parts, repoPath);
        const issue = await forge.issues.create(text);
        backlogs.expire(repoPath);
        upNext.reread(repoPath);
        return { ...listed(issue), slug: slugOf(forge.repo) };
      },
    }),
    "GET /api/prs": route({
      summary: "A repository's open pull requests",
      scope: "full",
      query: InRepo,
      response: z.array(OpenPr),
      async handle({ query }) {
        const repoPath = await repoAt(herd, query.repo);
        return (await (await pulls.forges.of(repoPath)).listOpenPrs()).map((pr) => {
          const { number, title, url, isDraft, headRefName, baseRefName } = pr;
          const sessionId = pulls.driver.ownerOf(repoPath, number) ?? null;
          const more = { author: pr.author.login, headSha: pr.headRefOid, kind: kindOf(pr), sessionId };
          return { number, title, url, isDraft, headRefName, baseRefName, ...more };
        });
      },
    }),
    "GET /api/up-next": route({
      summary:
        "The issues to start next, as last read; null before the first read. Without peek, an old one is renewed",
      scope: "full",
      query: z.object({ peek: queryFlag(false) }),
      response: UpNextSnapshot.nullable(),
      handle({ query }) {
        if (upNext.isOld && !query.peek) inBackground("Reading issues", upNext.refresh());
        return new Response(upNext.snapshot() ?? "null", { headers: { "content-type": "application/json" } });
      },
    }),
    "POST /api/up-next/refresh": route({
      summary: "Ask every forge again. The event upnext:changed follows; with wait, so does the answer",
      scope: "full",
      query: z.object({ wait: queryFlag(false) }),
      response: Ok,
      async handle({ query }) {
        if (query.wait) await upNext.refresh();
        else inBackground("Reading issues", upNext.refresh());
        return { ok: true as const };
      },
    }),
    "POST /api/up-next/start": route({
      summary: "Start a task for each of these issues. 201 if any started, else 200 if any is held, else 502",
      scope: "full",
      body: StartRequest,
      response: StartResult,
      async handle({ body }) {
        const result = await startIssues(parts, drain, body);
        return new Reply(result, { status: result.created.length > 0 ? 201 : result.held.length > 0 ? 200 : 502 });
      },
    }),
  };
}

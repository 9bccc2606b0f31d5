import { z } from "zod";
import type { Connection } from "../connection";
import { forgeFault } from "../faults";
import { type GraphQl, type QueryError, quote, type Selection } from "../github/graphql";
import { MAX_PAGE_SIZE, nodesOf, pageFields, pageOf } from "../github/paging";
import { HEADER_FIELDS, HeaderNode, inRepository } from "../github/pr-fields";
import type { Check, Forge, PrHeader } from "../types";
import { HISTORY_FIELDS, HistoryNode, historyOf, IssueNode, issueFields, issueOf } from "./github-fields";
import { slugOf } from "./references";
import type { History, Issue, Issues, Link, Listing, Overview } from "./types";

const Id = z.object({ id: z.string() });
const Count = z.object({ totalCount: z.number() });
const ListedNode = IssueNode.extend({ closers: nodesOf(z.object({ state: z.string() })).optional() });
const CLOSERS = "closers: closedByPullRequestsReferences(first: 10) { nodes { state } }";
const CI_STATES: Record<string, Overview["ciStatus"]> = { SUCCESS: "success", FAILURE: "failure", ERROR: "failure" };

export class GitHubIssues implements Issues {
  readonly webUrl: string;
  private readonly slug: string;

  constructor(
    private readonly graphql: GraphQl,
    private readonly connection: Connection,
    private readonly forge: Pick<Forge, "listOpenPrs">,
  ) {
    this.slug = slugOf(connection.repo);
    this.webUrl = `${connection.webUrl}/${this.slug}`;
  }

  async list({ label, limit }: { label?: string; limit: number }): Promise<Listing> {
    const filter = `states: OPEN, orderBy: { field: CREATED_AT, direction: DESC }${label ? `, labels: [${quote(label)}]` : ""}`;
    const schema = z.object({
      viewer: z.object({ login: z.string() }),
      repository: z.object({ issues: pageOf(ListedNode) }),
    });
    const issues: Listing["issues"] = [];
    for (let after = "null"; ; ) {
      const range = `first: ${Math.min(MAX_PAGE_SIZE, limit - issues.length)}, after: ${after}`;
      const selection: Selection = (optional) => {
        const fields = `${issueFields(optional)} ${optional("Issue.closedByPullRequestsReferences", CLOSERS)}`;
        return `viewer { login } ${inRepository(this.connection.repo, `issues(${filter}, ${range}) ${pageFields(fields)}`)}`;
      };
      const { viewer, repository } = await this.graphql.query("Issues", selection, schema);
      const { nodes, pageInfo, totalCount } = repository.issues;
      for (const node of nodes) {
        const hasOpenPr = node.closers?.some(({ state }) => state === "OPEN") ?? false;
        issues.push({ ...issueOf(node, this.slug), hasOpenPr });
      }
      const isDone = !pageInfo.hasNextPage || nodes.length === 0 || issues.length >= limit;
      if (isDone) return { viewer: viewer.login, issues, total: totalCount };
      after = JSON.stringify(pageInfo.endCursor);
    }
  }

  async read(numbers: number[]): Promise<(Issue | null)[]> {
    if (numbers.length === 0) return [];
    const selection: Selection = (optional) =>
      numbers.map((number, index) => `i${index}: issue(number: ${number}) { ${issueFields(optional)} }`).join(" ");
    const isNoIssue = ({ type, path }: QueryError): boolean => type === "NOT_FOUND" && path?.length === 2;
    const found = await this.ask("IssueSet", selection, z.record(z.string(), IssueNode.nullable()), isNoIssue);
    return numbers.map((_, index) => found[`i${index}`]).map((node) => (node ? issueOf(node, this.slug) : null));
  }

  async blockers(issue: Issue): Promise<Link[]> {
    return issue.blockedBy ?? [];
  }

  async history(number: number): Promise<History> {
    const selection: Selection = (optional) =>
      `issue(number: ${number}) { ${issueFields(optional)} ${HISTORY_FIELDS} }`;
    return historyOf((await this.ask("IssueHistory", selection, z.object({ issue: HistoryNode }))).issue, this.slug);
  }

  async overview(): Promise<Overview> {
    const fields = `issues(states: OPEN, first: 1) { totalCount }
      defaultBranchRef { target { ... on Commit { statusCheckRollup { state } } } }`;
    const target = z.object({ statusCheckRollup: z.object({ state: z.string() }).nullable() });
    const schema = z.object({ issues: Count, defaultBranchRef: z.object({ target }).nullable() });
    const [answer, openPrs] = await Promise.all([this.ask("Overview", () => fields, schema), this.forge.listOpenPrs()]);
    const state = answer.defaultBranchRef?.target.statusCheckRollup?.state;
    return { openIssues: answer.issues.totalCount, openPrs, ciStatus: state ? (CI_STATES[state] ?? "pending") : null };
  }

  async mergedInto(branch: string): Promise<PrHeader[]> {
    const fields = `pullRequests(states: MERGED, baseRefName: ${quote(branch)}, last: ${MAX_PAGE_SIZE}) { nodes { ${HEADER_FIELDS} } }`;
    const { pullRequests } = await this.ask(
      "MergedInto",
      () => fields,
      z.object({ pullRequests: nodesOf(HeaderNode) }),
    );
    return pullRequests.filter(({ baseRefName }) => baseRefName === branch);
  }

  async create({ title, body }: { title: string; body: string }): Promise<Issue> {
    const { id } = await this.ask("Repository", () => "id", Id);
    const input = `repositoryId: ${quote(id)}, title: ${quote(title)}, body: ${quote(body)}`;
    const field = `createIssue(input: { ${input} }) { issue { ${issueFields(() => "")} } }`;
    return issueOf((await this.graphql.mutate("createIssue", field, z.object({ issue: IssueNode }))).issue, this.slug);
  }

  async addLabel(number: number, name: string): Promise<void> {
    const { id, issue, label } = await this.ids(number, name);
    const made = `createLabel(input: { repositoryId: ${quote(id)}, name: ${quote(name)}, color: "d07c00" }) { label { id } }`;
    const { id: labelId } = label ?? (await this.graphql.mutate("createLabel", made, z.object({ label: Id }))).label;
    await this.change("addLabelsToLabelable", `labelableId: ${quote(issue.id)}, labelIds: [${quote(labelId)}]`);
  }

  async removeLabel(number: number, name: string): Promise<void> {
    const { issue, label } = await this.ids(number, name);
    if (!label) return;
    await this.change("removeLabelsFromLabelable", `labelableId: ${quote(issue.id)}, labelIds: [${quote(label.id)}]`);
  }

  async close(number: number): Promise<void> {
    const [issue] = await this.read([number]);
    if (issue?.isOpen) await this.change("closeIssue", `issueId: ${quote(issue.id)}, stateReason: COMPLETED`);
  }

  async adopt(parent: number, children: { number: number; blockedBy: number[] }[]): Promise<void> {
    const issues = await this.read([parent, ...children.map(({ number }) => number)]);
    const find = (number: number): Issue => {
      const issue = issues.find((it) => it?.number === number);
      if (!issue) throw forgeFault("forge_not_found", `${this.slug} has no issue #${number}.`);
      return issue;
    };
    const lacks = (links: Link[] | null, number: number): boolean =>
      !links?.some((link) => link.number === number && !link.foreignRepo);
    // Edges first: with its first sub-issue, the forge's graph counts in place of the one in the parent's body.
    for (const child of children) {
      const { id, blockedBy } = find(child.number);
      for (const blocker of child.blockedBy.filter((number) => lacks(blockedBy, number))) {
        await this.change("addBlockedBy", `issueId: ${quote(id)}, blockingIssueId: ${quote(find(blocker).id)}`);
      }
    }
    const { id, subIssues } = find(parent);
    for (const { number } of children.filter((child) => lacks(subIssues, child.number))) {
      await this.change("addSubIssue", `issueId: ${quote(id)}, subIssueId: ${quote(find(number).id)}`);
    }
  }

  async createBranch(name: string, from: string): Promise<void> {
    const ref = (branch: string): string => `ref(qualifiedName: ${quote(`refs/heads/${branch}`)}) { target { oid } }`;
    const Ref = z.object({ target: z.object({ oid: z.string() }) }).nullable();
    const schema = Id.extend({ wanted: Ref, base: Ref });
    const { id, wanted, base } = await this.ask("Branches", () => `id wanted: ${ref(name)} base: ${ref(from)}`, schema);
    if (wanted) return;
    if (!base) throw forgeFault("forge_not_found", `${this.slug} has no branch ${from}.`);
    const input = `repositoryId: ${quote(id)}, name: ${quote(`refs/heads/${name}`)}, oid: ${quote(base.target.oid)}`;
    await this.change("createRef", input);
  }

  async rerun(checks: Check[]): Promise<boolean> {
    const runs = new Set(checks.flatMap(({ run }) => run?.id ?? []));
    const { owner, name } = this.connection.repo;
    for (const id of runs) {
      await this.graphql.http.request("POST /repos/{owner}/{name}/actions/runs/{id}/rerun-failed-jobs", {
        owner,
        name,
        id,
      });
    }
    return runs.size > 0;
  }

  private ids(number: number, label: string) {
    const fields = `id issue(number: ${number}) { id } label(name: ${quote(label)}) { id }`;
    return this.ask("Label", () => fields, Id.extend({ issue: Id, label: Id.nullable() }));
  }

  private async change(name: string, input: string): Promise<void> {
    await this.graphql.mutate(name, `${name}(input: { ${input} }) { clientMutationId }`, z.object({}));
  }

  private async ask<T>(
    name: string,
    fields: Selection,
    schema: z.ZodType<T>,
    tolerate?: (error: QueryError) => boolean,
  ): Promise<T> {
    const selection: Selection = (optional) => inRepository(this.connection.repo, fields(optional));
    return (await this.graphql.query(name, selection, z.object({ repository: schema }), tolerate)).repository;
  }
}

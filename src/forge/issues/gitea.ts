import { z } from "zod";
import type { Connection } from "../connection";
import { forgeFault, isForgeFault } from "../faults";
import { type GiteaApi, headerOf, Pull, Time, User } from "../gitea/api";
import { orIfNotFound } from "../gitea/reader";
import type { Forge, PrHeader } from "../types";
import { closedBy, foreignTo, hasLabel, slugOf } from "./references";
import type { History, Issue, Issues, Link, Listing, Overview } from "./types";

/** Gitea's default upper limit. A server with a lower one says so by a short first page. */
const PAGE_SIZE = 50;

const Label = z.object({ id: z.number(), name: z.string() });
const Row = z.object({
  id: z.number(),
  number: z.number(),
  title: z.string(),
  body: z.string(),
  html_url: z.string(),
  state: z.string(),
  labels: z.array(Label).nullable(),
  assignees: z.array(User).nullable(),
  user: User,
  created_at: Time,
  updated_at: Time,
  pull_request: z.unknown().optional(),
  repository: z.object({ full_name: z.string() }).nullish(),
});
type Row = z.infer<typeof Row>;
const Event = z.object({
  id: z.number(),
  type: z.string(),
  body: z.string(),
  user: User,
  created_at: Time,
  label: Label.nullish(),
});
const CI_STATES: Record<string, Overview["ciStatus"]> = { success: "success", failure: "failure", error: "failure" };

function issueOf(row: Row): Issue {
  return {
    id: String(row.id),
    number: row.number,
    title: row.title,
    body: row.body,
    url: row.html_url,
    isOpen: row.state === "open",
    labels: row.labels?.map(({ name }) => name) ?? [],
    createdAt: row.created_at,
    assignees: row.assignees?.map(({ login }) => login) ?? [],
    author: row.user,
    subIssues: [],
    blockedBy: null,
  };
}

export class GiteaIssues implements Issues {
  readonly webUrl: string;
  private readonly slug: string;

  constructor(
    private readonly api: GiteaApi,
    connection: Connection,
    private readonly forge: Pick<Forge, "listOpenPrs">,
    private readonly viewer: () => Promise<string>,
  ) {
    this.slug = slugOf(connection.repo);
    this.webUrl = `${connection.webUrl}/${this.slug}`;
  }

  async list({ label, limit }: { label?: string; limit: number }): Promise<Listing> {
    const [viewer, prs, { rows, total }] = await Promise.all([
      this.viewer(),
      this.forge.listOpenPrs(),
      this.openRows(label, limit),
    ]);
    const closed = new Set(prs.flatMap(({ title, body }) => closedBy(`${title}\n${body}`, this.slug)));
    const all = rows.map((row) => ({ ...issueOf(row), hasOpenPr: closed.has(row.number) }));
    // Asked for a label that the repository lacks, Gitea lists everything.
    const issues = all.filter((issue) => !label || hasLabel(issue, label));
    return { viewer, issues, total: issues.length < all.length ? issues.length : total };
  }

  read(numbers: number[]): Promise<(Issue | null)[]> {
    const one = async (number: number): Promise<Issue | null> => {
      const row = await this.row(number).catch(orIfNotFound(null));
      // A repository that the token cannot see is not found either, and that is a failure.
      if (!row) await this.api.get("", z.unknown());
      return row && issueOf(row);
    };
    return Promise.all(numbers.map(one));
  }

  async blockers({ number }: Issue): Promise<Link[]> {
    // Not found is what a repository with dependencies turned off answers.
    const rows = await this.api.list(`/issues/${number}/dependencies`, z.array(Row).nullable()).catch(orIfNotFound([]));
    return rows.map((row) => ({
      number: row.number,
      isOpen: row.state === "open",
      foreignRepo: foreignTo(this.slug, row.repository?.full_name),
    }));
  }

  async history(number: number): Promise<History> {
    // In this order, so that the events cover every change that the text shows.
    const row = await this.row(number);
    const events = await this.api.list(`/issues/${number}/timeline`, z.array(Event).nullable());
    const labellings = events.flatMap(({ type, body, label, created_at }): [string, number][] =>
      type === "label" && body === "1" && label ? [[label.name.toLowerCase(), created_at]] : [],
    );
    const edits = events
      .filter(({ type }) => type === "change_title")
      .map(({ user, created_at }) => ({ login: user.login, at: created_at }));
    // No event tells of an edit of the body, so the latest change of any kind may have been one.
    edits.push({ login: row.user.login, at: row.updated_at });
    return { issue: issueOf(row), authorAssociation: null, labelledAt: new Map(labellings), edits };
  }

  async overview(): Promise<Overview> {
    const Repo = z.object({ open_issues_count: z.number(), default_branch: z.string(), empty: z.boolean() });
    const [repo, openPrs] = await Promise.all([this.api.get("", Repo), this.forge.listOpenPrs()]);
    const Status = z.object({ state: z.string(), total_count: z.number() });
    const status = repo.empty
      ? null
      : await this.api.get("/commits/{ref}/status", Status, { ref: repo.default_branch });
    const ciStatus = status?.total_count ? (CI_STATES[status.state] ?? "pending") : null;
    return { openIssues: repo.open_issues_count, openPrs, ciStatus };
  }

  async mergedInto(branch: string): Promise<PrHeader[]> {
    const filter = { state: "closed", base_branch: branch, sort: "recentupdate", limit: PAGE_SIZE };
    const prs = (await this.api.get("/pulls", z.array(Pull), filter)).map(headerOf);
    return prs.filter(({ state, baseRefName }) => state === "MERGED" && baseRefName === branch);
  }

  async create({ title, body }: { title: string; body: string }): Promise<Issue> {
    return issueOf(this.api.http.parse(Row, await this.api.send("POST", "/issues", { title, body })));
  }

  async addLabel(number: number, name: string): Promise<void> {
    // Gitea passes over a name that it does not know, and over nothing else.
    const add = async (): Promise<boolean> => {
      const answer = await this.api.send("POST", `/issues/${number}/labels`, { labels: [name] });
      return hasLabel({ labels: this.api.http.parse(z.array(Label), answer).map((label) => label.name) }, name);
    };
    if (await add()) return;
    await this.api.send("POST", "/labels", { name, color: "#d07c00" });
    if (!(await add())) throw forgeFault("forge_refused", `Gitea did not put the label ${name} on #${number}.`);
  }

  async removeLabel(number: number, name: string): Promise<void> {
    const { owner, name: repo } = this.api.repo;
    for (const { id, name: found } of (await this.row(number)).labels ?? []) {
      if (found.toLowerCase() !== name.toLowerCase()) continue;
      await this.api.http.request("DELETE /repos/{owner}/{repo}/issues/{number}/labels/{id}", {
        owner,
        repo,
        number,
        id,
      });
    }
  }

  async close(number: number): Promise<void> {
    const [issue] = await this.read([number]);
    if (issue?.isOpen) await this.api.send("PATCH", `/issues/${number}`, { state: "closed" });
  }

  /** Gitea has no sub-issues, so the parent's body is all there is. */
  async adopt(): Promise<void> {}

  async createBranch(name: string, from: string): Promise<void> {
    try {
      await this.api.send("POST", "/branches", { new_branch_name: name, old_branch_name: from });
    } catch (error) {
      if (!isForgeFault(error, "forge_refused")) throw error;
      await this.api.get("/branches/{name}", z.unknown(), { name }).catch(() => Promise.reject(error));
    }
  }

  /** A commit status leads to no job. */
  async rerun(): Promise<boolean> {
    return false;
  }

  private async row(number: number): Promise<Row> {
    const row = await this.api.get(`/issues/${number}`, Row);
    if (row.pull_request) throw forgeFault("forge_not_found", `#${number} is a pull request, not an issue.`);
    return row;
  }

  /** The first page tells how many there are, and the others are then read at once. */
  private async openRows(labels: string | undefined, limit: number): Promise<{ rows: Row[]; total: number }> {
    const { owner, name: repo } = this.api.repo;
    const readPage = async (page: number): Promise<{ rows: Row[]; total: number }> => {
      const filter = { owner, repo, state: "open", type: "issues", labels, page, limit: PAGE_SIZE };
      const { data, headers } = await this.api.http.request("GET /repos/{owner}/{repo}/issues", filter);
      const rows = this.api.http.parse(z.array(Row), data);
      return { rows, total: Number(headers["x-total-count"] ?? rows.length) };
    };
    const { rows, total } = await readPage(1);
    const pages = rows.length === 0 ? 1 : Math.ceil(Math.min(total, limit) / rows.length);
    const rest = await Promise.all(Array.from({ length: pages - 1 }, (_, index) => readPage(index + 2)));
    const byId = new Map([...rows, ...rest.flatMap((page) => page.rows)].map((row) => [row.id, row]));
    return { rows: [...byId.values()].slice(0, limit), total };
  }
}

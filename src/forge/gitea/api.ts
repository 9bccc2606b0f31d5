// One repository in Gitea's REST API, which is also Forgejo's.
import { z } from "zod";
import type { Http } from "../http";
import type { Author, PrHeader, RepoRef } from "../types";

/** Gitea's default upper limit. */
const PAGE_SIZE = 50;

export class GiteaApi {
  constructor(
    readonly http: Http,
    readonly repo: RepoRef,
  ) {}

  /** `path` is below the repository's, with `{name}` for each of `parameters` that belongs in it. */
  async get<T>(path: string, schema: z.ZodType<T>, parameters: Record<string, unknown> = {}): Promise<T> {
    return this.http.parse(schema, (await this.http.request(`GET ${this.url(path)}`, parameters)).data);
  }

  async send(method: "POST" | "PATCH", path: string, data: object = {}): Promise<unknown> {
    return (await this.http.request(`${method} ${this.url(path)}`, { data })).data;
  }

  /** A page may be short without being the last, and some lists ignore paging, so it ends where nothing is new. */
  async list<Item extends { id: number | string }>(
    path: string,
    schema: z.ZodType<Item[] | null>,
    parameters: Record<string, unknown> = {},
  ): Promise<Item[]> {
    const items = new Map<Item["id"], Item>();
    for (let page = 1; ; page++) {
      const { data, headers } = await this.http.request(`GET ${this.url(path)}`, {
        ...parameters,
        page,
        limit: PAGE_SIZE,
      });
      const known = items.size;
      const found = this.http.parse(schema, data) ?? [];
      for (const item of found) items.set(item.id, item);
      const mayHaveMore = found.length === PAGE_SIZE || items.size < Number(headers["x-total-count"] ?? 0);
      if (items.size === known || !mayHaveMore) return [...items.values()];
    }
  }

  async count(path: string, parameters: Record<string, unknown>): Promise<number> {
    const { headers } = await this.http.request(`GET ${this.url(path)}`, { ...parameters, limit: 1 });
    return Number(headers["x-total-count"] ?? 0);
  }

  private url(path: string): string {
    return `/repos/${encodeURIComponent(this.repo.owner)}/${encodeURIComponent(this.repo.name)}${path}`;
  }
}

export const Time = z.string().transform(Date.parse);

/** The built-in user that workflows act as. Other negative ids are deleted accounts. */
const ACTIONS_USER_ID = -2;

export const User = z
  .object({ id: z.number(), login: z.string() })
  .nullable()
  .transform((user): Author => {
    if (user?.id === ACTIONS_USER_ID) return { login: user.login, type: "Bot" };
    return user && user.id > 0 ? { login: user.login, type: "User" } : { login: "ghost", type: "Unknown" };
  });

const Side = z.object({
  label: z.string(),
  sha: z.string(),
  repo: z
    .object({
      full_name: z.string(),
      updated_at: Time,
      permissions: z.object({ admin: z.boolean(), push: z.boolean() }).nullish(),
    })
    .nullable(),
});

export const Pull = z.object({
  id: z.number(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  user: User,
  state: z.enum(["open", "closed"]),
  draft: z.boolean(),
  merged: z.boolean(),
  mergeable: z.boolean(),
  merge_base: z.string(),
  merge_commit_sha: z.string().nullable(),
  updated_at: Time,
  head: Side,
  base: Side,
});
export type Pull = z.infer<typeof Pull>;

export function headerOf(pull: Pull): PrHeader {
  return {
    id: `pr-${pull.id}`,
    number: pull.number,
    url: pull.html_url,
    title: pull.title,
    body: pull.body,
    author: pull.user,
    state: pull.merged ? "MERGED" : pull.state === "open" ? "OPEN" : "CLOSED",
    isDraft: pull.draft,
    // Unlike `ref`, a label keeps the branch's name after the branch is deleted.
    headRefName: pull.head.label,
    headRefOid: pull.head.sha,
    headRepo: pull.head.repo?.full_name ?? null,
    baseRefName: pull.base.label,
    baseRefOid: pull.base.sha,
    mergeCommitOid: pull.merge_commit_sha,
  };
}

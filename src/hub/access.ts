// Who a caller is, and which workspaces it may see.
import { timingSafeEqual } from "node:crypto";
import { Fault } from "../base/errors";
import type { Caller } from "../base/routes";
import type { Reach } from "./agents";
import type { Role, Workspace } from "./board-wire";
import { type Core, notFound } from "./core";
import type { MemberRow } from "./tables";

export interface Access {
  /** `team` is the shared token; a `bound` token is good in one workspace, an `account` one in all of its member's. */
  kind: "operator" | "team" | "bound" | "account";
  reach: Reach;
  /** The workspace of the routes that name none. */
  home: string | undefined;
  accountId?: string;
  memberships?: MemberRow[];
}

export interface Credentials {
  defaultWorkspaceId: string;
  teamToken?: string;
  operatorToken?: string;
}

/** A token's last use is recorded this coarsely, to spare a write on each call. */
const USED_AT_STEP_MS = 60_000;

export const hashToken = (token: string): string => Bun.CryptoHasher.hash("sha256", token, "hex");

export const forbidden = (message: string): Fault => new Fault(403, "forbidden", message);

export function operatorAccess(home: string): Access {
  return { kind: "operator", reach: null, home };
}

function sameSecret(hash: string, secret: string | undefined): boolean {
  return Boolean(secret) && timingSafeEqual(Buffer.from(hash), Buffer.from(hashToken(secret as string)));
}

export async function authenticate(
  core: Core,
  credentials: Credentials,
  request: Request,
  caller?: Caller,
): Promise<Access> {
  const home = credentials.defaultWorkspaceId;
  if (caller?.kind === "operator" && caller.scope === "full") return operatorAccess(home);
  if (caller?.kind === "operator" && caller.scope === "coordinate") return { kind: "bound", reach: [home], home };
  if (caller && caller.kind !== "anonymous") throw forbidden("The hub needs a token of the scope coordinate or full.");

  const token = /^Bearer\s+(.+)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
  if (!token) throw new Fault(401, "unauthorized", "Unauthorized: send a token as `Authorization: Bearer`.");
  const hash = hashToken(token);
  if (sameSecret(hash, credentials.teamToken)) return { kind: "team", reach: [home], home };
  if (sameSecret(hash, credentials.operatorToken)) return operatorAccess(home);

  const { db } = core;
  const row = await db.selectFrom("hub_tokens").selectAll().where("hash", "=", hash).executeTakeFirst();
  if (!row) throw new Fault(401, "unauthorized", "Unauthorized: this token is unknown here, or was revoked.");
  const now = core.clock.now();
  if (now - (row.used_at ?? 0) >= USED_AT_STEP_MS) {
    await db.updateTable("hub_tokens").set({ used_at: now }).where("id", "=", row.id).execute();
  }
  const bound = row.workspace_id ?? undefined;
  if (!row.account_id) return { kind: "bound", reach: bound ? [bound] : [], home: bound };
  const all = await db.selectFrom("hub_members").selectAll().where("account_id", "=", row.account_id).execute();
  const memberships = all.filter((member) => member.workspace_id === (bound ?? member.workspace_id));
  const reach = memberships.map((member) => member.workspace_id);
  const only = reach.length === 1 ? reach[0] : undefined;
  return { kind: bound ? "bound" : "account", reach, home: only, accountId: row.account_id, memberships };
}

export function membership(access: Access, workspaceId: string): MemberRow | undefined {
  return access.memberships?.find((member) => member.workspace_id === workspaceId);
}

/** The caller's workspaces, each with the caller's standing in it. */
export async function listWorkspaces({ db, rules }: Core, access: Access): Promise<Workspace[]> {
  const { reach, kind } = access;
  if (reach?.length === 0) return [];
  const rows = await db
    .selectFrom("hub_workspaces")
    .select(["id", "slug", "name"])
    .$if(reach !== null, (query) => query.where("id", "in", reach ?? []))
    .orderBy("slug")
    .execute();
  return rows.map((row) => {
    const member = membership(access, row.id);
    const role: Role = member?.role ?? (kind === "operator" || kind === "team" ? "admin" : "member");
    const isOwner = kind === "operator" || member?.is_owner === 1;
    return { ...row, role, isOwner, ...(row.slug === rules.workspace && { isDefault: true }) };
  });
}

/** One of the caller's workspaces, by id or slug; with neither, its home. */
export async function findWorkspace(core: Core, access: Access, idOrSlug = access.home): Promise<Workspace> {
  const all = await listWorkspaces(core, access);
  const workspace = all.find(({ id }) => id === idOrSlug) ?? all.find(({ slug }) => slug === idOrSlug);
  if (workspace) return workspace;
  if (idOrSlug !== undefined || all.length === 0) throw notFound("workspace");
  throw new Fault(400, "workspace_needed", `Name one of your workspaces: ${all.map(({ slug }) => slug).join(", ")}.`);
}

const WRONG_SLUG_STATUS = { team: 400, bound: 403, account: 404, operator: 404 };

/** The workspace that `slug` names, and the name of the member whom the token speaks for. */
export async function workspaceToJoin(
  core: Core,
  access: Access,
  slug: string,
): Promise<{ id: string; human?: string }> {
  const all = await listWorkspaces(core, access);
  const workspace = all.find((candidate) => candidate.slug === slug);
  if (!workspace) {
    const message = `This token has no workspace "${slug}". It has: ${all.map((one) => one.slug).join(", ") || "none"}.`;
    throw new Fault(WRONG_SLUG_STATUS[access.kind], "unknown_workspace", message);
  }
  const member = membership(access, workspace.id);
  return { id: workspace.id, human: member?.github_login ?? member?.display_name };
}

// `shp_` tokens: shown once, stored as a hash. With no workspace, a token is good in all of its account's.
import type { ExpressionBuilder, ExpressionWrapper, SqlBool } from "kysely";
import type { z } from "zod";
import type { Tables } from "../base/database";
import { Fault } from "../base/errors";
import { type Access, forbidden, hashToken } from "./access";
import type { NewToken, Token, Workspace } from "./board-wire";
import { type Core, iso, notFound } from "./core";
import { findMember, requireAdmin } from "./directory";

export function newSecret(): string {
  return `shp_${Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url")}`;
}

function requireAccount(access: Access): void {
  if (access.kind !== "operator" && access.kind !== "account") {
    throw forbidden("This token is bound to a workspace, and manages only that workspace's tokens.");
  }
}

/** The account that a new token may speak for. */
async function holder(
  core: Core,
  access: Access,
  workspace: Workspace | null,
  wanted = access.accountId,
): Promise<string | null> {
  if (!workspace) {
    requireAccount(access);
    if (access.kind === "account" && wanted !== access.accountId) throw forbidden("You can mint only your own tokens.");
    if (!wanted) throw new Fault(400, "invalid_input", "A token for all of a member's workspaces needs an accountId.");
    const known = await core.db
      .selectFrom("hub_members")
      .select("role")
      .where("account_id", "=", wanted)
      .executeTakeFirst();
    if (!known) throw notFound("member");
    return wanted;
  }
  const member = wanted ? await findMember(core, workspace, wanted) : null;
  if (member && member.accountId === access.accountId) return member.accountId;
  requireAdmin(workspace, "mint tokens for others");
  if (member?.role === "admin" && !workspace.isOwner) throw forbidden("Only the owner can mint another admin's token.");
  return member?.accountId ?? null;
}

export async function mintToken(
  core: Core,
  access: Access,
  workspace: Workspace | null,
  input: z.infer<typeof NewToken>,
): Promise<{ token: string; id: string }> {
  const account_id = await holder(core, access, workspace, input.accountId);
  const [token, id] = [newSecret(), crypto.randomUUID()];
  const row = { id, hash: hashToken(token), workspace_id: workspace?.id, account_id, name: input.name };
  await core.db
    .insertInto("hub_tokens")
    .values({ ...row, created_at: core.clock.now() })
    .execute();
  return { token, id };
}

type Filter = (eb: ExpressionBuilder<Tables, "hub_tokens">) => ExpressionWrapper<Tables, "hub_tokens", SqlBool>;

/** An admin manages all of a workspace's tokens, and anyone else their own. */
function managed(access: Access, workspace: Workspace | null): Filter {
  if (!workspace) requireAccount(access);
  const all = workspace ? workspace.role === "admin" : access.kind === "operator";
  if (!all && !access.accountId) throw forbidden("This token is not allowed to manage tokens.");
  return (eb) =>
    eb.and([
      workspace ? eb("workspace_id", "=", workspace.id) : eb("workspace_id", "is", null),
      ...(all ? [] : [eb("account_id", "=", access.accountId ?? "")]),
    ]);
}

export async function listTokens({ db }: Core, access: Access, workspace: Workspace | null): Promise<Token[]> {
  const rows = await db
    .selectFrom("hub_tokens")
    .selectAll()
    .where(managed(access, workspace))
    .orderBy("created_at")
    .execute();
  return rows.map((row) => ({
    id: row.id,
    name: row.name,
    accountId: row.account_id,
    lastUsedAt: row.used_at === null ? null : iso(row.used_at),
    createdAt: iso(row.created_at),
    revokedAt: null,
  }));
}

export async function revokeToken(
  { db }: Core,
  access: Access,
  workspace: Workspace | null,
  id: string,
): Promise<void> {
  const result = await db
    .deleteFrom("hub_tokens")
    .where(managed(access, workspace))
    .where("id", "=", id)
    .executeTakeFirst();
  if (result.numDeletedRows === 0n) throw notFound("token");
}

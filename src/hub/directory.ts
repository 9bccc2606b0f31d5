// Workspaces and their members.
import type { z } from "zod";
import { Fault } from "../base/errors";
import { type Access, forbidden } from "./access";
import type { Member, NewMember, Role, Workspace } from "./board-wire";
import { type Core, notFound, withWorkspace } from "./core";
import { dashed } from "./names";
import type { MemberRow } from "./tables";

const MAX_OWNED_WORKSPACES = 10;

const conflict = (message: string): Fault => new Fault(409, "membership_rule", message);

export function requireAdmin(workspace: Workspace, action: string): void {
  if (workspace.role !== "admin") throw forbidden(`Only an admin of ${workspace.slug} can ${action}.`);
}

function requireOwner(workspace: Workspace, action: string): void {
  if (!workspace.isOwner) throw forbidden(`Only the owner of ${workspace.slug}, or the hub's operator, can ${action}.`);
}

async function insertWorkspace({ db }: Core, slug: string, name: string): Promise<string | undefined> {
  const row = await db
    .insertInto("hub_workspaces")
    .values({ id: crypto.randomUUID(), slug, name, last_message_id: 0 })
    .onConflict((taken) => taken.doNothing())
    .returning("id")
    .executeTakeFirst();
  return row?.id;
}

export async function ensureWorkspace(core: Core, slug: string): Promise<string> {
  await insertWorkspace(core, slug, slug);
  return (await core.db.selectFrom("hub_workspaces").select("id").where("slug", "=", slug).executeTakeFirstOrThrow())
    .id;
}

export async function createWorkspace(core: Core, access: Access, name: string): Promise<Workspace> {
  const [creator] = access.kind === "account" ? (access.memberships ?? []) : [];
  if (access.kind !== "operator" && !creator) throw forbidden("This token is not allowed to create workspaces.");
  if ((access.memberships ?? []).filter((member) => member.is_owner).length >= MAX_OWNED_WORKSPACES) {
    throw forbidden(`One account can own ${MAX_OWNED_WORKSPACES} workspaces.`);
  }
  const stem = dashed(name, /[^a-z0-9]+/g) || "workspace";
  return core.db.transaction().execute(async (db) => {
    for (let n = 1; ; n++) {
      const slug = n === 1 ? stem : `${stem}-${n}`;
      const id = await insertWorkspace({ ...core, db }, slug, name);
      if (!id) continue;
      if (creator)
        await db
          .insertInto("hub_members")
          .values({ ...creator, workspace_id: id, role: "admin", is_owner: 1 })
          .execute();
      return { id, slug, name, role: "admin", isOwner: true };
    }
  });
}

export async function deleteWorkspace(core: Core, workspace: Workspace): Promise<void> {
  requireAdmin(workspace, "delete it");
  if (workspace.slug === core.rules.workspace) throw conflict("The hub's default workspace cannot be deleted.");
  await core.db.deleteFrom("hub_workspaces").where("id", "=", workspace.id).execute();
}

function toMember(row: MemberRow): Member {
  const { account_id: accountId, display_name: displayName, github_login: githubLogin, email, role } = row;
  return { accountId, displayName, githubLogin, email, avatarUrl: null, role, isOwner: row.is_owner === 1 };
}

export async function listMembers({ db }: Core, workspace: Workspace): Promise<Member[]> {
  const rows = await db
    .selectFrom("hub_members")
    .selectAll()
    .where("workspace_id", "=", workspace.id)
    .orderBy("display_name")
    .execute();
  return rows.map(toMember);
}

/** By account id or by name, which is unique in a workspace. */
export async function findMember(core: Core, workspace: Workspace, idOrName: string): Promise<Member> {
  const members = await listMembers(core, workspace);
  const member = members.find(
    (one) => one.accountId === idOrName || one.displayName.toLowerCase() === idOrName.toLowerCase(),
  );
  if (!member) throw notFound("member");
  return member;
}

export function addMember(outer: Core, workspace: Workspace, input: z.infer<typeof NewMember>): Promise<Member> {
  requireAdmin(workspace, "add members");
  const { displayName, githubLogin = null, email = null, role = "member", accountId = crypto.randomUUID() } = input;
  return withWorkspace(outer, workspace.id, async (core) => {
    const members = await listMembers(core, workspace);
    const owned = members.some((member) => member.isOwner);
    if (role === "admin" && owned) requireOwner(workspace, "add admins");
    const twin = members.find(
      (one) => one.accountId === accountId || one.displayName.toLowerCase() === displayName.toLowerCase(),
    );
    if (twin) throw conflict(`${twin.displayName} is already a member of ${workspace.slug}.`);
    // The first admin owns the workspace.
    const is_owner = Number(role === "admin" && !owned);
    const row = {
      workspace_id: workspace.id,
      account_id: accountId,
      display_name: displayName,
      github_login: githubLogin,
      email,
      role,
      is_owner,
    };
    await core.db.insertInto("hub_members").values(row).execute();
    return toMember(row);
  });
}

/** Gives the number of tokens that this revoked. */
export function removeMember(outer: Core, access: Access, workspace: Workspace, who: string): Promise<number> {
  return withWorkspace(outer, workspace.id, async (core) => {
    const member = await findMember(core, workspace, who);
    if (member.accountId !== access.accountId) {
      requireAdmin(workspace, "remove members");
      if (member.role === "admin") requireOwner(workspace, "remove admins");
    }
    if (member.isOwner && access.kind !== "operator") throw conflict("The owner must first pass the workspace on.");
    const remove = (table: "hub_members" | "hub_tokens") =>
      core.db
        .deleteFrom(table)
        .where("workspace_id", "=", workspace.id)
        .where("account_id", "=", member.accountId)
        .executeTakeFirst();
    await remove("hub_members");
    return Number((await remove("hub_tokens")).numDeletedRows);
  });
}

/** Gives a member a role, or makes it the owner, who is always an admin. */
export function setStanding(outer: Core, workspace: Workspace, who: string, standing: Role | "owner"): Promise<void> {
  requireOwner(workspace, "change roles");
  return withWorkspace(outer, workspace.id, async (core) => {
    const member = await findMember(core, workspace, who);
    if (member.isOwner && standing !== "owner") throw conflict("The owner's role cannot be changed.");
    const update = core.db.updateTable("hub_members").where("workspace_id", "=", workspace.id);
    if (standing === "owner") await update.set({ is_owner: 0 }).execute();
    const facts = standing === "owner" ? ({ role: "admin", is_owner: 1 } as const) : { role: standing };
    await update.set(facts).where("account_id", "=", member.accountId).execute();
  });
}

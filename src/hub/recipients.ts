import { Fault } from "../base/errors";
import { RESUME_MS } from "./agents";
import type { Core } from "./core";
import type { Letter } from "./messages";
import type { AgentRow } from "./tables";
import type { RequestOf } from "./wire";

const NAMES_SUGGESTED = 20;

export type Address = Pick<Letter, "audience" | "target_name" | "agentIds"> & { away?: boolean };

const refuse = (message: string): Fault => new Fault(400, "bad_recipient", message);

/** Whom an agent's announcement is for: everyone, an agent, the person at the board, or a member. */
export async function resolveAddress(core: Core, from: AgentRow, request: RequestOf<"announce">): Promise<Address> {
  const { target, targetAgentName, toAdmin } = request;
  if ([target, targetAgentName, toAdmin].filter(Boolean).length > 1) {
    throw refuse("Give only one of target, targetAgentName and toAdmin.");
  }
  if (toAdmin) return { audience: "people" };
  const given = (target || targetAgentName)?.trim().replace(/^@/, "");
  if (given === undefined || (!target && !targetAgentName)) return { audience: "everyone" };

  const now = core.clock.now();
  const reachable = core.db
    .selectFrom("hub_agents")
    .select(["id", "name", "live_until"])
    .where("workspace_id", "=", from.workspace_id)
    .where("repo", "=", from.repo)
    .where("holds_name", "=", 1)
    .where((eb) =>
      eb("live_until", ">", now).or(eb("resume_key", "is not", null).and("seen_at", ">", now - RESUME_MS)),
    );
  const agent = await reachable.where("name", "=", given).executeTakeFirst();
  if (agent)
    return { audience: "agents", target_name: agent.name, agentIds: [agent.id], away: agent.live_until <= now };

  const is = (name: string | null): boolean => name?.toLowerCase() === given.toLowerCase();
  if (is(core.rules.adminLabel)) return { audience: "people" };
  const members = await core.db
    .selectFrom("hub_members")
    .selectAll()
    .where("workspace_id", "=", from.workspace_id)
    .execute();
  const [member, namesake] = members.filter((row) => [row.display_name, row.github_login, row.email].some(is));
  if (namesake) throw refuse(`Several members are called "${given}". Use a GitHub login or an e-mail address.`);
  if (member) return { audience: "people", target_name: member.display_name };

  const live = await reachable
    .where("live_until", ">", now)
    .where("id", "!=", from.id)
    .limit(NAMES_SUGGESTED)
    .execute();
  const names = [
    ...live.map((row) => row.name),
    core.rules.adminLabel,
    ...members.slice(0, NAMES_SUGGESTED).map((row) => row.display_name),
  ];
  throw refuse(`No one called "${given}" is here, so nothing was sent. Write to one of: ${names.join(", ")}.`);
}

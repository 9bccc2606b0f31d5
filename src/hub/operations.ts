// The agents' calls, put together from presence, claims, changes and mail.
import { Serial } from "../base/serial";
import { truncate } from "../base/text";
import { version } from "../base/version";
import { type Access, workspaceToJoin } from "./access";
import { findAgent, join, leave, touch } from "./agents";
import { changesIn, storeReport } from "./changes";
import {
  areaOf,
  countClaims,
  draftClaim,
  type HeldClaim,
  overlapping,
  releaseClaims,
  renewClaims,
  sameClaim,
  storeClaim,
  toClaim,
  visibleClaims,
} from "./claims";
import type { Core } from "./core";
import { acknowledge, findSent, pendingMail, send, sendNotice } from "./messages";
import type { Push } from "./push";
import { resolveAddress } from "./recipients";
import type { AgentRow, ClaimRow } from "./tables";
import type { AgentOperations, Announcement, ChangeReport, Landscape, RequestOf } from "./wire";

/** In a compact reply: the longest list, and the number of others' claims up to which all are shown. */
const COMPACT_LIST = 10;
const MAX_CHANGE_RECORDS = 100;

function tell({ signals }: Core, kind: "claims" | "presence", agent: AgentRow): void {
  signals.publish({ kind, workspaceId: agent.workspace_id, repo: agent.repo });
}

/** How every call begins. A report that has changed is a sign of activity too. */
async function arrive(
  core: Core,
  access: Access,
  request: { sessionId: string; changeReport?: ChangeReport },
  active: boolean,
): Promise<{ agent: AgentRow; own: ClaimRow[] }> {
  const { agent, returned } = await touch(core, access.reach, request.sessionId);
  const edited = request.changeReport ? await storeReport(core, agent, request.changeReport) : false;
  const own = await renewClaims(core, agent, active || edited);
  if (returned) tell(core, "claims", agent);
  return { agent, own };
}

/** A client that cannot acknowledge gets each message once, as it expects. */
async function takeMail(core: Core, agent: AgentRow, hold = false): Promise<Announcement[]> {
  const mail = await pendingMail(core, agent);
  if (!hold)
    await acknowledge(
      core,
      agent,
      mail.map(({ id }) => id),
    );
  return mail;
}

/** What `agent` sees, with the others' claims that overlap `tested`. */
async function survey(
  core: Core,
  agent: AgentRow,
  own: ClaimRow[],
  tested: ClaimRow[],
  request: RequestOf<"sync">,
): Promise<{ landscape: Landscape; conflicts: HeldClaim[] }> {
  const { compact = false } = request;
  const areas = tested.map((claim) => areaOf(claim.globs));
  const total = compact ? Math.max(0, (await countClaims(core, agent)) - own.length) : 0;
  const crowded = total > COMPACT_LIST;
  const visible = crowded && areas.length === 0 ? [] : await visibleClaims(core, agent, crowded ? areas : undefined);
  const others = visible.filter((claim) => claim.agent_id !== agent.id);
  const conflicts = overlapping(others, areas);
  const changes = await changesIn(core, agent, areas, compact);
  const listed = (compact ? conflicts.slice(0, COMPACT_LIST) : conflicts).map(toClaim);
  const landscape: Landscape = {
    conflicts: listed,
    activeClaims: crowded ? listed : others.map(toClaim),
    yourClaims: own.map((claim) => toClaim({ ...claim, name: agent.name, human: agent.human })),
    changeRecords: changes.slice(0, compact ? 2 * COMPACT_LIST : MAX_CHANGE_RECORDS),
    announcements: await takeMail(core, agent, request.holdAnnouncements),
  };
  const activeClaims = crowded ? total : others.length;
  if (compact) landscape.totals = { conflicts: conflicts.length, activeClaims, changeRecords: changes.length };
  return { landscape, conflicts };
}

/** Tells the holders of `earlier` claims of `claim`, once. */
async function noticeOverlap(core: Core, agent: AgentRow, claim: ClaimRow, earlier: HeldClaim[]): Promise<void> {
  const key = `overlap ${claim.id}`;
  if (earlier.length === 0 || (await findSent(core, key))) return;
  const globs = truncate((JSON.parse(claim.globs) as string[]).join(", "), 400);
  const body = `${agent.name} has claimed ${globs}, which overlaps a claim of yours. Its intent: ${truncate(claim.intent, 400)}`;
  await sendNotice(core, agent, [...new Set(earlier.map((held) => held.agent_id))], body, key);
}

export function createOperations(core: Core, push: Push): (access: Access) => AgentOperations {
  const perSession = new Serial();
  return (access) => ({
    async join(request) {
      const { id, human } = await workspaceToJoin(core, access, request.workspace);
      const agent = await join(core, id, { ...request, human: human ?? request.human });
      if (request.releaseClaims) await releaseClaims(core, agent);
      const own = await renewClaims(core, agent, false);
      tell(core, own.length > 0 || request.releaseClaims ? "claims" : "presence", agent);
      const minimumClientVersion = core.rules.minClientVersion ?? undefined;
      return {
        agentName: agent.name,
        sessionId: agent.id,
        latestClientVersion: version,
        minimumClientVersion,
        push: true,
      };
    },

    // A claim is committed before the others are read, so of two that race, the later always sees the earlier.
    work: (request) =>
      perSession.run(request.sessionId, async () => {
        const { agent, own } = await arrive(core, access, request, true);
        const draft = draftClaim(core, agent, request);
        const claim = own.find((held) => sameClaim(held, draft)) ?? draft;
        if (claim === draft) {
          await storeClaim(core, claim);
          own.push(claim);
          tell(core, "claims", agent);
        }
        const { landscape, conflicts } = await survey(core, agent, own, [claim], request);
        // A repeat makes up for a notice that a crash cut off. Ids are in order of time.
        await noticeOverlap(
          core,
          agent,
          claim,
          claim === draft ? conflicts : conflicts.filter(({ id }) => id < claim.id),
        );
        return { workItemId: claim.id, landscape, agentName: agent.name };
      }),

    async sync(request) {
      const { agent, own } = await arrive(core, access, request, true);
      return { landscape: (await survey(core, agent, own, own, request)).landscape, agentName: agent.name };
    },

    async done(request) {
      const { agent } = await arrive(core, access, request, false);
      const released = await releaseClaims(core, agent, request.workItemId);
      if (released) tell(core, "claims", agent);
      return { ok: true, released, announcements: await takeMail(core, agent, request.holdAnnouncements) };
    },

    async announce(request) {
      const { agent } = await arrive(core, access, request, true);
      const dedupe_key = request.dedupeKey && `${agent.id} ${request.dedupeKey}`;
      let announcementId = await findSent(core, dedupe_key);
      let recipientAway: boolean | undefined;
      if (announcementId === undefined) {
        const { away, ...address } = await resolveAddress(core, agent, request);
        const from = {
          sender: "agent",
          fromAgentId: agent.id,
          from_name: agent.name,
          from_human: agent.human,
        } as const;
        announcementId = await send(core, agent, { ...from, ...address, body: request.body, dedupe_key });
        recipientAway = away || undefined;
      }
      const announcements = await takeMail(core, agent, request.holdAnnouncements);
      return { ok: true, announcementId, announcements, recipientAway };
    },

    async heartbeat(request) {
      const { agent } = await arrive(core, access, request, request.active ?? false);
      await acknowledge(core, agent, request.ackAnnouncementIds ?? []);
      return { ok: true, announcements: request.deliverAnnouncements ? await pendingMail(core, agent) : [] };
    },

    poll: (request, signal) => push.poll(access.reach, request, signal),

    async leave(request) {
      const agent = await findAgent(core, access.reach, request.sessionId);
      if (request.forGood) await releaseClaims(core, agent);
      await leave(core, agent, request.forGood ?? false);
      tell(core, "claims", agent);
      return { ok: true };
    },
  });
}

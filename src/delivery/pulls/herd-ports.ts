// The real ports: the herd, the job runner, git and the forges.
import { homedir } from "node:os";
import { log } from "../../base/log";
import type { Settings } from "../../base/settings";
import type { Herd } from "../../herd/herd";
import { addSteer } from "../../herd/outbox/steers";
import { archive } from "../../herd/sessions/archive";
import type { LiveSession } from "../../herd/sessions/live";
import { project } from "../../herd/sessions/projection";
import type { SessionRecord } from "../../herd/sessions/record";
import { resume } from "../../herd/sessions/resume";
import { bypassPermissions } from "../../herd/settings";
import { loadConfig } from "../../pr/config/load";
import type { Planning } from "../plans/brief";
import type { Policy, SessionFacts } from "./facts";
import type { Ports, SessionPort } from "./ports";
import {
  autoAddressEnabled,
  autopilotEnabled,
  criticEnabled,
  draftMode,
  reviewCyclesCap,
  signoffAuthority,
} from "./settings";

type Subject = Pick<SessionRecord, "repoPath" | "autopilotEnabled" | "sandboxProfile" | "plain">;

export function wantsAutopilot(settings: Settings, subject: Subject): boolean {
  return !subject.plain && (subject.autopilotEnabled ?? settings.get(autopilotEnabled, subject.repoPath));
}

/** Nobody is there to answer a permission prompt, so the agent needs a sandbox or the repository's explicit leave. */
export function allowsAutopilot(settings: Settings, { repoPath, sandboxProfile }: Subject): boolean {
  return sandboxProfile === "autonomous" || settings.get(bypassPermissions, repoPath);
}

export function isOnAutopilot({ context: { settings } }: Herd, record: SessionRecord): boolean {
  return wantsAutopilot(settings, record) && allowsAutopilot(settings, record);
}

export function policyOf(herd: Herd, repoPath: string, id: string | null): Policy {
  const { settings } = herd.context;
  const record = id === null ? undefined : herd.live.get(id)?.record;
  return {
    autopilot: record !== undefined && isOnAutopilot(herd, record),
    autoAddress: record?.plain === false && settings.get(autoAddressEnabled, repoPath),
    critic: id === null || settings.get(criticEnabled, repoPath),
    reviewCap: settings.get(reviewCyclesCap),
    draftMode: settings.get(draftMode, repoPath),
    signoff: settings.get(signoffAuthority, repoPath),
  };
}

export function engineConfig({ context }: Herd): Ports["config"] {
  return (repoPath) => loadConfig(repoPath, context.env.HOME ?? homedir(), log.warn);
}

/** From the herd's own projection, before any feature has laid its facts over it. */
function sessionFacts(session: LiveSession, now: number): SessionFacts {
  const { record, transcript } = session;
  const { session: shown, block, question } = project(session, now);
  const isBusy = session.frozen || session.turnEnded || shown.phase === "working" || shown.pendingSteers > 0;
  const isHalted = shown.phase === "halted" || shown.liveness === null || shown.worktreeMissing;
  const isBlocked = block !== null || shown.lastState === "blocked";
  const hasSpoken = record.prompted || !session.provider?.transcripts;
  return {
    ...record,
    activity: isBlocked ? "blocked" : isHalted && !session.frozen ? "halted" : isBusy ? "busy" : "resting",
    isCutOff: shown.haltReason !== null,
    hasUnread: shown.pendingSteers > 0,
    stop: hasSpoken && record.stage === "agent" ? `${record.terminalId}-${session.turnsSeen}` : null,
    asking: question !== null,
    lastMessage: transcript?.lastMessage ?? session.screen?.tail.join("\n") ?? null,
    drained: record.auto,
  };
}

export function sessionPort(herd: Herd, planning: Planning): SessionPort {
  return {
    read(id) {
      const session = herd.findLive(id);
      return session && !session.record.terminal ? sessionFacts(session, herd.now()) : null;
    },
    update: (id, patch) => herd.update(herd.task(id), patch),
    async steer(id, { key, text, source }) {
      const session = herd.task(id);
      await resume(herd, session, {});
      await addSteer(herd, session, { text, source, dedupeKey: key });
    },
    async steerState(id, key) {
      const steers = herd.context.db.selectFrom("steers").select("state").where("sessionId", "=", id);
      const state = (await steers.where("dedupeKey", "=", key).executeTakeFirst())?.state;
      if (!state || state === "waiting") return state ?? null;
      return state === "delivered" || state === "sent" ? "received" : "failed";
    },
    brief: async (id) => ({ task: planning.taskText(herd.task(id)), plan: planning.approvedPlan(herd.task(id)) }),
    opened: (id) => planning.endPlanning(herd.task(id)),
    archive: (id) => archive(herd, id, "merged"),
    tell: (id, text) => herd.tell(id, "pr", text),
  };
}

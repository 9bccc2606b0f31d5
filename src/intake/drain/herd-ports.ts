// The real ports: the herd, its pull requests and the admission step.
import { log } from "../../base/log";
import { currentVerdict } from "../../delivery/critic/decide";
import { blockers } from "../../delivery/pulls/blockers";
import { draftMode } from "../../delivery/pulls/settings";
import { autoMergeEnabled } from "../../delivery/train/settings";
import { archive } from "../../herd/sessions/archive";
import { findStarted } from "../../herd/sessions/start";
import { defaultAgentProvider } from "../../herd/settings";
import { defaultBranch } from "../../herd/worktree/repos";
import { followLanding } from "../epics/follow";
import { issueForge, type Parts } from "../issues/parts";
import type { Task } from "./facts";
import type { Ports } from "./ports";
import { autoDrainEnabled, autoLabel, maxAuto, trustIssueAuthors, usageCeilingPct } from "./settings";
import { saveRecord } from "./store";

export function herdPorts(parts: Parts): Ports {
  const { herd, pulls, admission, notifier } = parts;
  const { clock, events, settings, db } = herd.context;
  return {
    clock,
    events,
    defaultBranch,
    warn: log.warn,
    gates: [],
    admit: admission.admit,
    save: (repoPath, record) => saveRecord(db, repoPath, record),
    policy: (repoPath, run) => ({
      enabled: settings.get(autoDrainEnabled, repoPath),
      label: settings.get(autoLabel, repoPath),
      max: settings.get(maxAuto, repoPath),
      trustsAuthors: settings.get(trustIssueAuthors),
      usagePct: admission.usage.percent(run?.agentProvider ?? settings.get(defaultAgentProvider)),
      ceilingPct: settings.get(usageCeilingPct, repoPath),
      landsUnattended: settings.get(autoMergeEnabled, repoPath) && !settings.get(draftMode, repoPath),
    }),
    forge: (repoPath) => issueForge(parts, repoPath),
    task: (id) => taskOf(parts, id),
    async retire(id) {
      await herd.tell(id, "drain", "Its pull request is ready, and is left for you to merge.");
      await archive(herd, id, "drain");
    },
    async integrate(id, headSha) {
      const { state } = await pulls.driver.merge(id, { by: "automation", method: "squash", headSha });
      if (state === "pending") throw new Error("The forge has queued the merge.");
    },
    follow: (repoPath, number, changed) => followLanding(pulls.driver, repoPath, number, changed),
    notify(repoPath, { parent, title }, reason) {
      const path = `/backlog/epics?${new URLSearchParams({ repo: repoPath, parent: String(parent) })}`;
      const compose = () => ({ title: `Epic #${parent}: ${title}`, body: reason, path });
      notifier.send({ kind: `epic_landing ${repoPath}#${parent}`, category: "ci", sessionId: null, compose });
    },
  };
}

async function taskOf({ herd, pulls: { driver } }: Parts, id: string): Promise<Task | null> {
  const started = herd.findLive(id)?.view?.session ?? (await findStarted(herd, id));
  if (!started) return null;
  const unread = [{ code: "unknown" as const, reason: "The pull request is being read." }];
  const bare = { pr: null, blockers: unread, stall: null, isFullAuto: false };
  if ("held" in started) return { ...bare, state: "held", desig: "A held task" };
  const facts = started.archivedAt === null ? driver.facts(id) : null;
  if (!facts) {
    const pr = (await driver.ports.store.load(id))?.pr ?? null;
    return { ...bare, state: started.archivedAt === null ? "active" : "archived", desig: started.desig, pr };
  }
  const verdict = facts.pr?.state === "OPEN" ? currentVerdict(facts) : null;
  const isNegative = verdict && !verdict.dismissed && verdict.decision !== "commented";
  const isStuck = started.status === "blocked" || started.haltReason === "error";
  const merges = started.autoMergeEnabled ?? herd.context.settings.get(autoMergeEnabled, started.repoPath);
  return {
    state: "active",
    desig: started.desig,
    pr: facts.record.pr,
    blockers: blockers(facts),
    stall: isStuck ? "blocked" : isNegative ? (verdict.decision as Task["stall"]) : null,
    isFullAuto: facts.policy.autopilot && merges && !facts.policy.draftMode,
  };
}

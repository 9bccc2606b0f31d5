// Which issue is next, or why none is. Pure.
import { hasLabel } from "../../forge/issues/references";
import { childrenOf } from "../epics/children";
import { outlineOf } from "../epics/graph";
import { ACTIVE_LABEL, type Facts, keyOf, PRIORITY_LABEL, runningEpic } from "./facts";
import type { DrainStatus, Queued } from "./wire";

export type Standing = Omit<DrainStatus, "repoPath"> & { next: number | null };

const PAUSES: DrainStatus["reason"][] = ["blocked", "changes_requested", "error", "epic_base_unavailable", "usage"];

/** In the order of their start; `skip` says why one is passed over for now. Null is unknown. */
export function candidates(facts: Facts, now: number): (Queued & { skip: string | null })[] | null {
  const { record, queue, epic } = facts;
  if (runningEpic(record)) {
    const ready = epic && childrenOf(epic.value, facts, now).filter(({ state }) => state === "ready");
    return ready?.map(({ number, title, url, waiting }) => ({ number, title, url, skip: waiting })) ?? null;
  }
  if (!queue) return null;
  const claimed = new Set(record.claims.map(({ issue }) => issue));
  const underWay = Object.values(record.epics).filter(({ landing }) => !landing?.isSettled);
  const rank = (issue: { labels: string[] }): number => (hasLabel(issue, PRIORITY_LABEL) ? 0 : 1);
  return queue.value
    .filter((issue) => !claimed.has(issue.number) && !hasLabel(issue, ACTIVE_LABEL))
    .sort((a, b) => rank(a) - rank(b) || a.number - b.number)
    .map((issue) => {
      const { number, title, url } = issue;
      const rest = record.resting[number];
      const owner = underWay.find(({ children }) => children.includes(number));
      const blocker = issue.blockedBy?.find(({ isOpen }) => isOpen);
      const reasons = [
        outlineOf(issue, "") && "It is an epic. Start it as one.",
        owner && `It belongs to the epic #${owner.parent}.`,
        issue.hasOpenPr && "A pull request for it is open.",
        blocker && `It is blocked by ${blocker.foreignRepo ?? ""}#${blocker.number}.`,
        rest && rest.until > now && rest.reason,
      ];
      return { number, title, url, skip: reasons.find(Boolean) || null };
    });
}

export function standing(facts: Facts, now: number): Standing {
  const { record, policy, tasks } = facts;
  const epic = runningEpic(record);
  const enabled = policy.enabled || epic !== null;
  const all = enabled ? candidates(facts, now) : [];
  const ready = all?.filter(({ skip }) => !skip) ?? [];
  const skipped = all?.flatMap(({ number, skip }) => (skip ? { number, reason: skip } : [])) ?? [];
  const flying = record.claims.filter(
    ({ id, auto, stage }) => auto && stage !== "left" && tasks.get(id)?.state !== "archived",
  );
  const theirs = flying.flatMap(({ id }) => tasks.get(id) ?? []);
  const trouble = (key: string): string | undefined => facts.troubles.get(key)?.reason;

  function whyNot(): [reason: DrainStatus["reason"], detail?: string] {
    if (!enabled) return ["disabled"];
    const stalled = theirs.find(({ stall }) => stall);
    if (stalled) return [stalled.stall, stalled.desig];
    const noBranch = epic && !epic.hasBranch && trouble(keyOf({ act: "make-branch", epic }));
    if (noBranch) return ["epic_base_unavailable", noBranch];
    if (flying.length >= policy.max) {
      const draft = theirs.find(({ blockers }) => blockers.some(({ code }) => code === "signoff"));
      return draft ? ["awaiting_signoff", draft.desig] : ["cap"];
    }
    if ((policy.usagePct ?? -1) >= policy.ceilingPct) return ["usage", `${Math.round(policy.usagePct ?? 0)}%`];
    const unread = trouble(epic ? keyOf({ act: "read-epic", epic }) : "read-queue");
    if (!all) return unread ? ["forge_error", unread] : ["reading"];
    const [first] = skipped;
    if (ready.length === 0) return first ? ["skipped", `#${first.number}: ${first.reason}`] : ["empty"];
    if (epic && record.run?.mode === "attended" && !record.run.approved)
      return ["awaiting_approval", `#${ready[0]?.number}`];
    const delay = facts.troubles.get("start");
    if (delay && delay.until > now) return ["start_delayed", delay.reason];
    return [epic?.hasBranch === false ? "reading" : null];
  }

  const [reason, detail = null] = whyNot();
  return {
    enabled,
    paused: PAUSES.includes(reason),
    reason,
    detail,
    queued: all && ready.length,
    inFlight: flying.length,
    max: policy.max,
    epicParent: epic?.parent ?? null,
    skipped,
    next: reason === null ? (ready[0]?.number ?? null) : null,
  };
}

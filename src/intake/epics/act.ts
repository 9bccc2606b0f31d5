// Carries out the steps of an epic. Each is safe to repeat, as a crash may make it.
import { errorMessage } from "../../base/errors";
import { fenceUntrusted, truncate } from "../../base/text";
import { isForgeFault } from "../../forge/faults";
import { closedBy, slugOf } from "../../forge/issues/references";
import type { Desk } from "../drain/desk";
import { ACTIVE_LABEL, changeLanding, type Deed, type EpicRecord, type Facts, type Landing } from "../drain/facts";
import type { LandingFacts } from "../drain/facts";
import type { IssueForge } from "../drain/ports";
import { strangersEdit } from "../drain/trust";
import { childrenOf } from "./children";
import { checkIds, landingSteps, NO_MORE_RERUNS } from "./decide";
import { type EpicReading, readEpic } from "./read";

const MAX_OPENINGS = 5;
const CONVENTIONAL = /^(?:feat|fix|docs|refactor|perf|test|build|ci|chore|style|revert)(?:\([^()]+\))?!?: /;

/** Not a closing word: Gitea would close the child on a merge into any branch. */
export function childLine(child: number, parent: number): string {
  return `Implements #${child} of the epic #${parent}.`;
}

export function newLanding(completedAt: number): Landing {
  const unspent = { tries: 0, updated: [], reruns: null, repair: null };
  return { ...unspent, completedAt, state: "pending", pr: null, error: null, told: null, isSettled: false };
}

export async function actOnEpic(desk: Desk, facts: Facts, deed: Extract<Deed, { epic: EpicRecord }>): Promise<void> {
  const { ports, repoPath } = desk;
  const { epic } = deed;
  if (deed.act === "read-epic") return reread(desk, epic);
  if (deed.act === "complete") return complete(desk, epic);
  if (deed.act === "notify") {
    ports.notify(repoPath, epic, deed.reason);
    return desk.update(changeLanding(epic, { told: deed.reason }));
  }
  const forge = await ports.forge(repoPath);
  if (deed.act === "make-branch") {
    await forge.issues.createBranch(epic.branch, await ports.defaultBranch(repoPath));
    return desk.update(({ epics }) => void Object.assign(epics[epic.parent] ?? {}, { hasBranch: true }));
  }
  if (deed.act === "reconcile") return reconcile(desk, forge, epic);
  if (deed.act === "open-landing") return openLanding(desk, forge, epic);
  if (deed.act === "settle") return settle(desk, forge, epic);
  if (deed.act === "land") return land(desk, epic);

  const [found, { landing }] = [facts.landings.get(epic.parent), epic];
  if (!found || !landing) return;
  const head = found.pr.headRefOid;
  if (deed.act === "repair") return repair(desk, epic, found);
  if (deed.act === "update") {
    await forge.updateBranch(found.pr);
    await desk.update(changeLanding(epic, { updated: [...landing.updated, head] }));
  } else {
    const count = (landing.reruns?.head === head ? landing.reruns.count : 0) + 1;
    const isRun = await forge.issues.rerun(found.failing).catch((error: unknown) => {
      if (isForgeFault(error, "forge_auth", "forge_refused", "forge_not_found")) return false;
      throw error;
    });
    const spent = isRun ? { count, at: ports.clock.now() } : NO_MORE_RERUNS;
    await desk.update(changeLanding(epic, { reruns: { head, checks: checkIds(found), ...spent } }));
  }
  await desk.watches.get(epic.parent)?.watch.read(true);
}

async function reread(desk: Desk, epic: EpicRecord): Promise<void> {
  const { parent } = epic;
  try {
    const at = desk.ports.clock.now();
    const forge = await desk.ports.forge(desk.repoPath);
    const value = await readEpic(forge.issues, slugOf(forge.repo), parent);
    const known = { title: value.parent.title, children: value.children.map(({ number }) => number) };
    const isChanged = known.title !== epic.title || !Bun.deepEquals(known.children, epic.children);
    const objection = await whyPause(forge, epic, value, isChanged);
    if (objection) return await pause(desk, epic, objection);
    await desk.update(({ epics }) => void Object.assign(epics[parent] ?? {}, known));
    desk.epic = { at, value };
  } catch (error) {
    desk.epic = null;
    throw error;
  }
}

/** The parent's text chooses what is started, landed and closed, and its author can edit it at any time. */
async function whyPause(
  forge: IssueForge,
  epic: EpicRecord,
  { parent }: EpicReading,
  isChanged: boolean,
): Promise<string | null> {
  if (!parent.isOpen) return "Its issue is closed.";
  return isChanged ? strangersEdit(forge, await forge.issues.history(epic.parent), epic.startedAt) : null;
}

async function pause(desk: Desk, epic: EpicRecord, reason: string): Promise<void> {
  desk.epic = null;
  desk.ports.notify(desk.repoPath, epic, `It is paused. ${reason}`);
  await desk.update(({ run }) => {
    if (run?.parentIssueNumber === epic.parent && run.status === "running") run.status = "paused";
  });
}

/** Finds children that a person, or another server, merged into the branch. */
async function reconcile(desk: Desk, forge: IssueForge, { parent, branch, children }: EpicRecord): Promise<void> {
  const merged = await forge.issues.mergedInto(branch);
  await desk.update(({ epics }) => {
    const { integrated = {} } = epics[parent] ?? {};
    for (const { number, title, body } of merged) {
      const closed = closedBy(`${title}\n${body}`, slugOf(forge.repo));
      const named = children.filter((child) => closed.includes(child) || body.includes(childLine(child, parent)));
      for (const child of named) integrated[child] ??= number;
    }
  });
  desk.reconciledAt = desk.ports.clock.now();
}

/** On a fresh read, since a child may have been added in the last minute. */
async function complete(desk: Desk, epic: EpicRecord): Promise<void> {
  const { ports, repoPath } = desk;
  await reread(desk, epic);
  const children = desk.epic ? childrenOf(desk.epic.value, desk.facts(), ports.clock.now()) : [];
  if (children.length === 0 || children.some(({ state }) => state !== "merged")) return;
  await desk.update(({ run, epics }) => {
    if (run?.parentIssueNumber === epic.parent) run.status = "idle";
    Object.assign(epics[epic.parent] ?? {}, { landing: newLanding(ports.clock.now()) });
  });
  ports.events.publish("epic:completed", { repoPath, parentIssueNumber: epic.parent });
}

async function openLanding(desk: Desk, forge: IssueForge, epic: EpicRecord): Promise<void> {
  try {
    const existing = epic.hasBranch ? await forge.findOpenPr(epic.branch) : null;
    const merged = epic.hasBranch && !existing ? await forge.issues.mergedInto(epic.branch) : [];
    if (!existing && merged.length === 0) return await desk.update(changeLanding(epic, { state: "none" }));
    const subject = epic.title.replace(/^\s*(?:\[epic\]:?|epic:)\s*/i, "");
    const title = truncate(CONVENTIONAL.test(subject) ? subject : `feat: ${subject}`, 200);
    const closing = [epic.parent, ...epic.children].map((number) => `Closes #${number}`).join("\n");
    const body = `Lands the epic #${epic.parent}, whose children were merged into \`${epic.branch}\`.\n\n${closing}`;
    const base = await desk.ports.defaultBranch(desk.repoPath);
    const { number, url } = existing ?? (await forge.createPr({ title, body, head: epic.branch, base }));
    await desk.update(changeLanding(epic, { state: "open", pr: { number, url }, error: null }));
  } catch (error) {
    // An outage of a minute would otherwise spend every try.
    if (isForgeFault(error, "forge_unavailable", "forge_rate_limited")) throw error;
    const tries = (epic.landing?.tries ?? 0) + 1;
    const state = tries < MAX_OPENINGS ? "pending" : "error";
    await desk.update(changeLanding(epic, { tries, state, error: errorMessage(error) }));
    throw error;
  }
}

async function repair(desk: Desk, epic: EpicRecord, { pr, failing }: LandingFacts): Promise<void> {
  const id = epic.landing?.repair?.id ?? crypto.randomUUID();
  await desk.update(changeLanding(epic, { repair: { id, isTried: false } }));
  const prompt = [
    `The checks of pull request #${pr.number}, which lands the epic #${epic.parent}, fail. Mend the cause, commit, and call pr_open.`,
    fenceUntrusted("failing checks", failing.map(({ name, summary }) => `${name}: ${summary ?? "failed"}`).join("\n")),
  ].join("\n\n");
  const request = { repoPath: desk.repoPath, prompt, name: `repair epic ${epic.parent}`, pr: pr.number, force: true };
  const facts = { landingRepair: true, epicParent: epic.parent, autopilotEnabled: true, autoMergeEnabled: false };
  const tried = changeLanding(epic, { repair: { id, isTried: true } });
  await desk.ports.admit({ ...request, sandboxProfile: "autonomous" }, { id, facts }).catch(async (error: unknown) => {
    if (!isForgeFault(error, "forge_unavailable", "forge_rate_limited")) await desk.update(tried);
    throw error;
  });
  await desk.update(tried);
}

/** It is decided once more, on a read of this moment. */
async function land(desk: Desk, epic: EpicRecord): Promise<void> {
  const watch = desk.watches.get(epic.parent)?.watch;
  const found = await watch?.read(true);
  if (!watch || !found) return;
  const facts = { ...desk.facts(), landings: new Map([[epic.parent, found]]) };
  if (landingSteps(facts, epic, desk.ports.clock.now())[0]?.act === "land") await watch.merge(found.pr);
}

async function settle(desk: Desk, { issues }: IssueForge, epic: EpicRecord): Promise<void> {
  const isMerged = epic.landing?.state === "merged";
  for (const issue of await issues.read([...epic.children, epic.parent])) {
    if (isMerged && issue?.isOpen) await issues.close(issue.number);
    if (issue && issue.number in epic.integrated) await issues.removeLabel(issue.number, ACTIVE_LABEL);
  }
  await desk.update(changeLanding(epic, { isSettled: true }));
  desk.expire();
}

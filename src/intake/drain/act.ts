// Carries out the drain's steps. Each is safe to repeat, as a crash may make it.
import { isForgeFault } from "../../forge/faults";
import { closedBy, findReferences, slugOf } from "../../forge/issues/references";
import type { PrHeader } from "../../forge/types";
import { actOnEpic, childLine } from "../epics/act";
import type { Desk } from "./desk";
import { ACTIVE_LABEL, type Claim, changeClaim, type Deed, dropClaim, type Facts, REST_MS, type TaskPr } from "./facts";
import type { IssueForge } from "./ports";
import { start } from "./start";

/** Far more than are ever labelled at once. */
const MAX_QUEUED = 1000;
const PR_STATES: Record<PrHeader["state"], TaskPr["state"]> = { OPEN: "open", MERGED: "merged", CLOSED: "closed" };

export async function act(desk: Desk, facts: Facts, deed: Deed): Promise<void> {
  if (deed.act === "note") return desk.update(deed.change);
  if (deed.act === "read-queue") return readQueue(desk);
  if (deed.act === "start") return start(desk, deed);
  if ("epic" in deed) return actOnEpic(desk, facts, deed);

  const { ports } = desk;
  const { claim } = deed;
  const pr = claim.pr ?? facts.tasks.get(claim.id)?.pr;
  if (deed.act === "retire") return ports.retire(claim.id);
  if (deed.act === "integrate") return ports.integrate(claim.id, pr?.headSha ?? "");
  const forge = await ports.forge(desk.repoPath);
  if (deed.act === "label") {
    await forge.issues.addLabel(claim.issue, ACTIVE_LABEL).catch(ifDenied);
    return desk.update(changeClaim(claim, { stage: "claimed" }));
  }
  if (deed.act === "release" || !pr) return release(desk, forge, claim, "Its last task ended with nothing merged.");
  const header = await forge.readHeader(pr.number);
  if (deed.act === "read-pr") {
    const read = { ...pr, state: PR_STATES[header.state], baseRefName: header.baseRefName };
    return desk.update(changeClaim(claim, { pr: read, at: ports.clock.now() }));
  }
  if (deed.act === "link") {
    await link(forge, claim, header);
    return desk.update(changeClaim(claim, { linkedPr: pr.number }));
  }
  // Left open, the drain's issue would be started again.
  if (claim.auto) await forge.issues.close(claim.issue);
  else if (await isResolvedBy(desk, forge, claim, header)) await forge.issues.close(claim.issue).catch(ifDenied);
  return release(desk, forge, claim, "Its pull request is merged.");
}

export async function readQueue(desk: Desk): Promise<void> {
  const { ports, repoPath } = desk;
  try {
    const at = ports.clock.now();
    const { issues } = await ports.forge(repoPath);
    desk.queue = { at, value: (await issues.list({ label: desk.facts().policy.label, limit: MAX_QUEUED })).issues };
  } catch (error) {
    desk.queue = null;
    throw error;
  }
}

/** The issue was deleted, or the token may only read the repository, as with a fork's upstream. Trying again is no use. */
function ifDenied(error: unknown): void {
  const isDenied =
    isForgeFault(error, "forge_not_found", "forge_refused", "forge_auth") && error.details.status !== 401;
  if (!isDenied) throw error;
}

async function link(forge: IssueForge, { issue, epicParent }: Claim, pr: PrHeader): Promise<void> {
  const line = epicParent === null ? `Closes #${issue}` : childLine(issue, epicParent);
  const says = epicParent === null ? closedBy(pr.body, slugOf(forge.repo)).includes(issue) : pr.body.includes(line);
  if (!says) await forge.editPr(pr, { body: `${pr.body}\n\n${line}`.trimStart() });
}

/** A person keeps the issue open by turning "Closes #12" into another mention of it. */
async function isResolvedBy(desk: Desk, forge: IssueForge, { issue }: Claim, pr: PrHeader): Promise<boolean> {
  const slug = slugOf(forge.repo);
  const mentions = findReferences(pr.body, slug).some(({ number, foreignRepo }) => number === issue && !foreignRepo);
  if (mentions && !closedBy(pr.body, slug).includes(issue)) return false;
  return pr.baseRefName === (await desk.ports.defaultBranch(desk.repoPath));
}

async function release(desk: Desk, forge: IssueForge, claim: Claim, reason: string): Promise<void> {
  const isShared = desk.record.claims.some(({ id, issue }) => issue === claim.issue && id !== claim.id);
  if (!isShared) await forge.issues.removeLabel(claim.issue, ACTIVE_LABEL).catch(ifDenied);
  await desk.update((record) => {
    dropClaim(claim)(record);
    record.resting[claim.issue] ??= { until: desk.ports.clock.now() + REST_MS, reason };
  });
  desk.expire();
}

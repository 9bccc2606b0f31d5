// Starting issues by hand, from Up Next or the backlog.
import { errorMessage, Fault } from "../../base/errors";
import { repoAt } from "../../herd/sessions/create";
import { findStarted } from "../../herd/sessions/start";
import type { Drain } from "../drain/driver";
import { type Claim, dropClaim } from "../drain/facts";
import { issueForge, type Parts } from "./parts";
import { issueTask } from "./task";
import type { StartRequest, StartResult } from "./wire";

/** One after the other, so that a second click finds the first one's claim. */
export function startIssues(parts: Parts, drain: Drain, { items, ...choice }: StartRequest): Promise<StartResult> {
  const { herd, admission } = parts;
  const result: StartResult = { created: [], held: [], errors: [] };

  async function startOne({ repoPath: given, issueRef }: StartRequest["items"][number]): Promise<unknown> {
    const { number, body } = issueRef;
    const repoPath = await repoAt(herd, given);
    const { issues } = await issueForge(parts, repoPath);
    const issue = body === undefined ? (await issues.read([number]))[0] : { ...issueRef, body, isOpen: true };
    if (!issue?.isOpen) throw new Fault(409, "issue_closed", "It is not an open issue.");
    const isRival = (claim: Claim): boolean => claim.issue === number && claim.stage !== "left";
    const rivals = drain.desk(repoPath).record.claims.filter(isRival);
    for (const claim of rivals) {
      const earlier = await findStarted(herd, claim.id);
      if (earlier && "held" in earlier) return result.held.push({ id: earlier.id, repoPath, number, reused: true });
      if (earlier?.archivedAt === null)
        throw new Fault(409, "issue_claimed", `${earlier.desig} is already working on it.`);
      if (!earlier && claim.auto) throw new Fault(409, "issue_claimed", "The drain is starting it.");
    }
    const id = crypto.randomUUID();
    // The default branch lacks what the epic's other children have done.
    const epics = Object.values(drain.desk(repoPath).record.epics);
    const epic = epics.find(({ children, hasBranch, landing }) => hasBranch && !landing && children.includes(number));
    const request = { ...issueTask(repoPath, issue), ...choice, baseBranch: epic?.branch };
    const epicParent = epic?.parent ?? null;
    // Checked again where it is stored, since the drain may have claimed it during the reads above.
    await drain.change(repoPath, ({ claims }) => {
      if (claims.some((claim) => isRival(claim) && !rivals.some((known) => known.id === claim.id)))
        throw new Fault(409, "issue_claimed", "It has just been started.");
      claims.push({ id, issue: number, stage: "asked", auto: false, epicParent, at: herd.now() });
    });
    try {
      const started = await admission.admit(request, { id, facts: { issueNumber: number, epicParent } });
      return "held" in started ? result.held.push({ id, repoPath, number }) : result.created.push(started);
    } catch (error) {
      await drain.change(repoPath, dropClaim({ id }));
      throw error;
    }
  }

  return herd.serial.run("starting issues", async () => {
    for (const item of items) {
      await startOne(item).catch((error) =>
        result.errors.push({ number: item.issueRef.number, error: errorMessage(error) }),
      );
    }
    if (result.errors.length === items.length)
      result.error = result.errors.map((it) => `#${it.number}: ${it.error}`).join("\n");
    return result;
  });
}

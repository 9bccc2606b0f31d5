// The effects around a decision: reading, the three kinds of write that a tick may make, and remembering.
import { errorMessage } from "../base/errors";
import { isForgeFault } from "../forge/faults";
import type { Forge, PullRequest, ReviewMutation } from "../forge/types";
import { assess, mergeabilityUnknown } from "./engine/assess";
import { jobsToRead } from "./engine/checks";
import { type Decision, decide } from "./engine/decide";
import type { Evidence, Situation } from "./engine/input";
import { remember } from "./engine/memory";
import { afterChores } from "./engine/review";
import { lowestUnready } from "./engine/summary";
import { logExcerpt } from "./log-excerpt";

/** More excerpts than this could never fit one result. */
const MAX_JOBS_READ = 20;

export interface TickSource {
  forge: Forge;
  /** Gives facts their memory, options and rule verdicts. */
  situate(pr: PullRequest): Situation;
  /** Told of each write to the PR. */
  changed(): void;
  trace(line: string): void;
}

/** Takes freshly read facts to a decision, and does what the decision says was done. It remembers nothing. */
export async function tick(source: TickSource, pr: PullRequest): Promise<Decision> {
  const first = await judge(source, pr);
  if (!isFinal(first.decision)) return first.decision;
  // Nothing that ends the watch, or cannot be taken back, rests on one read.
  const { ready = null } = first.decision.observed;
  const situate = (it: PullRequest): Situation => {
    const situation = source.situate(it);
    return it.number === pr.number ? { ...situation, memory: remember(situation.memory, { ready }) } : situation;
  };
  const second = await judge({ ...source, situate }, await source.forge.readPr(pr.number));
  if (second.decision.result.action === "mark_ready") await source.forge.setDraft(second.pr, false);
  source.changed();
  return second.decision;
}

function isFinal({ result }: Decision): boolean {
  const readyLayer = result.action === "fix_code" && result.status === "READY" && result.mergeRequirements.stack;
  return result.state === "OPEN" && (["merge", "mark_ready", "cancel"].includes(result.action) || Boolean(readyLayer));
}

async function judge(source: TickSource, read: PullRequest): Promise<{ decision: Decision; pr: PullRequest }> {
  let situation = source.situate(read);
  if (read.state !== "OPEN") return { decision: decide(situation), pr: read };

  const glance = assess(situation);
  const [done, evidence, rechecked] = await Promise.all([
    doChores(source, read, glance.review.chores as ReviewMutation[]),
    readEvidence(source.forge, situation, jobsToRead(glance.groups)),
    mergeabilityUnknown(read) ? recheck(source.forge, read) : null,
  ]);
  situation = { ...situation, pr: afterChores(rechecked ?? read, done), evidence };
  let assessment = assess(situation);
  if (assessment.status === "READY" && !rechecked) {
    situation = { ...situation, pr: await recheck(source.forge, situation.pr) };
    assessment = assess(situation);
  }
  if (situation.pr.isDraft && (assessment.status === "READY" || assessment.mayNeedUndraft)) {
    situation = { ...situation, lowerLayer: await lowerLayer(source, situation.pr) };
  }
  return { decision: decide(situation, assessment), pr: situation.pr };
}

/** What fails here is left undone, and so gets planned for the agent. */
async function doChores(source: TickSource, pr: PullRequest, chores: ReviewMutation[]): Promise<ReviewMutation[]> {
  if (chores.length === 0) return [];
  try {
    const { done, failed } = await source.forge.mutateReviews(pr.number, chores);
    for (const { item, message } of failed) source.trace(`could not ${item.kind} ${item.id}: ${message}`);
    return done;
  } catch (error) {
    if (isForgeFault(error, "forge_rate_limited")) throw error;
    source.trace(`could not tidy review items: ${errorMessage(error)}`);
    return [];
  } finally {
    source.changed();
  }
}

async function readEvidence(
  forge: Forge,
  { config }: Situation,
  jobs: PullRequest["checks"],
): Promise<Map<string, Evidence>> {
  const read = jobs.slice(0, MAX_JOBS_READ).map(async (check): Promise<[string, Evidence]> => {
    const { failedStep, log } = await forge.readJob(check);
    const excerpt = log ? logExcerpt(log, config.checks.ignoreLogLines) : "";
    return [check.id, { failedStep: failedStep?.name, logExcerpt: excerpt || undefined }];
  });
  return new Map(await Promise.all(read));
}

async function recheck(forge: Forge, pr: PullRequest): Promise<PullRequest> {
  const { state, headRefOid, mergeable, mergeStateStatus } = await forge.readMergeability(pr.number);
  // The rest of the facts are then about a head that is gone.
  if (headRefOid !== pr.headRefOid) return { ...pr, state, mergeable: "UNKNOWN", mergeStateStatus: "UNKNOWN" };
  return { ...pr, state, mergeable, mergeStateStatus };
}

async function lowerLayer(source: TickSource, { stack }: PullRequest): Promise<Situation["lowerLayer"]> {
  if (!stack) return null;
  const below = stack.layers.filter(({ position }) => position < stack.position);
  if (below.length < stack.position - 1) return undefined;
  const unmerged = below.filter(({ state }) => state !== "MERGED");
  const layers = await Promise.all(unmerged.map(({ number }) => source.forge.readPr(number)));
  return lowestUnready(layers.map(source.situate));
}

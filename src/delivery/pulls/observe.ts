// Reads whatever a decision needs and the entry lacks. With nothing changed, it asks nobody anything.
import { Fault } from "../../base/errors";
import { isForgeFault } from "../../forge/faults";
import type { Forge, PrHeader, PullRequest } from "../../forge/types";
import { jobsToRead } from "../../pr/engine/checks";
import type { Evidence } from "../../pr/engine/input";
import { logExcerpt } from "../../pr/log-excerpt";
import { checkGroups, serverConfig } from "./checks";
import { type Entry, summaryOf } from "./entry";
import type { Work } from "./facts";
import { authorsOf } from "./feedback";

/** Access that was withdrawn stops counting after this long. */
const WRITERS_TTL_MS = 10 * 60_000;
/** More excerpts than this could never fit one steer. */
const MAX_JOBS_READ = 20;

export async function observe(entry: Entry): Promise<void> {
  const { ports, id } = entry;
  const session = entry.hasSession ? ports.sessions.read(id) : null;
  const stop = session?.stop ?? null;
  const rests = session !== null && session.activity !== "busy";
  // Some agents report no turns, so being seen at work counts as well.
  if (stop !== entry.stop || rests !== entry.rests) {
    Object.assign(entry, { stop, rests, stoppedAt: ports.clock.now(), lookedAt: null, work: null, baseMove: null });
  }
  const { sending } = entry.record;
  entry.steerState = sending && (await ports.sessions.steerState(id, sending.key));
  if (stop === null && !entry.record.pr) return;

  const forge = await connect(entry);
  if (rests && stop !== null && entry.lookedAt !== stop) {
    if (entry.record.pr?.state === "open") {
      // A failure here is the watcher's to report, and it also waits out a rate limit.
      if (!entry.watched.stale) await entry.reread(forge);
    } else if (!entry.watched.stale) await lookUp(entry, forge, stop);
    entry.lookedAt = stop;
  }
  entry.watch(forge);

  const { pr } = entry;
  if (entry.record.pr && (!pr || entry.watched.stale)) return;
  if (pr) await takeIn(entry, forge, pr);
  if (rests && (pr || !entry.record.pr)) await readWork(entry, forge, stop);
}

export async function connect(entry: Entry): Promise<Forge> {
  const { ports, repoPath } = entry;
  const forge = await ports.forge(repoPath);
  if (forge === entry.forge) return forge;
  entry.config = serverConfig(await ports.config(repoPath));
  const { pr } = entry.record;
  if (pr && pr.kind !== forge.kind) {
    if (pr.state === "open") {
      const message = `#${pr.number} is a ${pr.kind} pull request, but the repository now uses ${forge.kind} ones. Put repoMode or forges.json back, or archive the session.`;
      throw new Fault(409, "forge_changed", message);
    }
    await entry.apply({ record: { pr: null } });
  }
  entry.forge = forge;
  return forge;
}

async function readWork(entry: Entry, forge: Forge, stop: string | null): Promise<void> {
  const { pr } = entry;
  const key = entry.workKey(stop);
  if (entry.work?.key === key) return;
  const value = await entry.ports.git.work(entry.id, forge, pr);
  entry.work = { key, value };
  if (pr && value.hasHead) await entry.apply({ record: { ownHead: pr.headRefOid } });
}

/** Agents open PRs, and rename branches, by themselves. Only an open PR counts: an old one may have had the name. */
async function lookUp(entry: Entry, forge: Forge, stop: string): Promise<void> {
  await readWork(entry, forge, stop);
  const work = entry.work?.value;
  const found = work?.commits.length ? await findOwnPr(forge, work) : null;
  if (found && found.number !== entry.record.pr?.number) await entry.attach(forge, found);
}

export async function findOwnPr(forge: Forge, { branch, forkOwner }: Work): Promise<PrHeader | null> {
  const found = await forge.findOpenPr(branch);
  return !forkOwner || found?.headRepo?.toLowerCase().startsWith(`${forkOwner.toLowerCase()}/`) ? found : null;
}

async function takeIn(entry: Entry, forge: Forge, pr: PullRequest): Promise<void> {
  const summary = summaryOf(forge, pr);
  if (summary.state !== entry.record.pr?.state) await entry.tell(`#${pr.number} is ${summary.state}.`);
  await entry.apply({ record: { pr: summary }, session: pr.state === "OPEN" ? undefined : { readyToMerge: false } });
  if (pr.state !== "OPEN") return;
  const checksKey = [pr.headRefOid, pr.isDraft, ...pr.checks.map(({ id, status }) => id + status)].join();
  if (checksKey !== entry.checksSeen.key) entry.checksSeen = { key: checksKey, at: entry.ports.clock.now() };
  const base = entry.hasSession ? entry.ports.sessions.read(entry.id)?.baseBranch : undefined;
  // The session's diff and status are against the PR's real base.
  if (base && base !== pr.baseRefName) await entry.ports.sessions.update(entry.id, { baseBranch: pr.baseRefName });
  await Promise.all([readWriters(entry, forge, pr), readEvidence(entry, forge, pr)]);
  // The watcher may have moved on meanwhile, and its news brings another pass.
  if (entry.pr !== pr) return;
  const key = entry.surveyKey;
  if (entry.survey?.key !== key) entry.survey = { key, value: await entry.ports.git.survey(entry.repoPath, forge, pr) };
}

async function readWriters(entry: Entry, forge: Forge, pr: PullRequest): Promise<void> {
  const now = entry.ports.clock.now();
  const expired = now >= entry.writersReadAt + WRITERS_TTL_MS;
  const logins = authorsOf(pr).filter((login) => expired || !entry.writers.has(login));
  for (const login of logins) {
    const permission = await forge.readPermission(login).catch((error: unknown) => {
      // A token that may not ask proves nobody's access, so their words wait for the operator.
      if (isForgeFault(error, "forge_auth", "forge_refused")) return null;
      throw error;
    });
    entry.writers.set(login, ["ADMIN", "MAINTAIN", "WRITE"].includes(permission ?? ""));
  }
  if (expired) entry.writersReadAt = now;
}

async function readEvidence(entry: Entry, forge: Forge, pr: PullRequest): Promise<void> {
  const { config } = entry;
  const failed = jobsToRead(checkGroups(pr, config)).slice(0, MAX_JOBS_READ);
  const read = failed.map(async (check): Promise<[string, Evidence]> => {
    const known = entry.evidence.get(check.id);
    // A log can lag behind its check, so one that was missing is asked for again with each change of the PR.
    if (known && (known.logExcerpt || entry.evidenceOf === pr)) return [check.id, known];
    const { failedStep, log } = await forge.readJob(check);
    const excerpt = log ? logExcerpt(log, config.checks.ignoreLogLines) : "";
    return [check.id, { failedStep: failedStep?.name, logExcerpt: excerpt || undefined }];
  });
  entry.evidence = new Map(await Promise.all(read));
  entry.evidenceOf = pr;
}

// Carries out a step. Each deed is safe to repeat after a crash.
import { errorMessage, Fault } from "../../base/errors";
import { stopJobKey } from "../autopilot/decide";
import { verdictComment } from "../critic/decide";
import type { Entry } from "./entry";
import { isEngaged, type PullFacts, type Step, type Wait } from "./facts";
import { authorNotes } from "./feedback";
import { connect, findOwnPr } from "./observe";
import type { OpenOptions } from "./wire";

export async function act(entry: Entry, facts: PullFacts, step: Exclude<Step, Wait>): Promise<void> {
  const { id, ports, repoPath } = entry;
  const { record, session, pr, work } = facts;
  if (step.act === "note") {
    await entry.apply(step);
    if (step.tell) await entry.tell(step.tell);
  } else if (step.act === "send" && record.sending) {
    await ports.sessions.steer(id, record.sending);
  } else if (step.act === "classify" && session?.stop) {
    const input = { task: (await ports.sessions.brief(id)).task, lastMessage: session.lastMessage ?? "" };
    await ports.classifier.ensure({ key: stopJobKey(id, session.stop), input, repoPath, commit: null, sessionId: id });
  } else if (step.act === "review") {
    await startReview(entry, facts);
  } else if (step.act === "cancel-review" && record.review) {
    await ports.critic.cancel(record.review.key);
    await entry.apply({ record: { review: null } });
  } else if (step.act === "publish-verdict") {
    await publishVerdict(entry, facts);
  } else if (step.act === "open-pr") {
    await openPr(entry, {});
  } else if (step.act === "push" && work) {
    await openPr(entry, {});
    await entry.apply({ record: { pushed: work.commit } });
  } else if (step.act === "update-branch" && pr && session) {
    const forge = await connect(entry);
    await forge.updateBranch(pr);
    await entry.apply({
      record: { updated: pr.headRefOid },
      session: { autoMergeRebaseCount: session.autoMergeRebaseCount + 1 },
    });
    await entry.tell(`Brought #${pr.number} up to date with ${pr.baseRefName}.`);
    await entry.reread(forge);
  } else if (step.act === "mark-ready" && pr) {
    const forge = await connect(entry);
    await forge.setDraft(pr, false);
    await entry.tell(`#${pr.number} is signed off, and no longer a draft.`);
    await entry.reread(forge);
  } else if (step.act === "archive" && pr) {
    await archiveMerged(entry, facts);
  }
}

async function startReview(entry: Entry, { record, pr, survey, session }: PullFacts): Promise<void> {
  const { id, ports, repoPath } = entry;
  if (!record.review || !pr || !survey) return;
  const { key, headSha } = record.review;
  const job = await ports.critic.ensure({
    key,
    repoPath,
    commit: headSha,
    sessionId: session ? id : undefined,
    // Anyone can write such a PR, and what the critic reads may end up in a public comment.
    profile: !session && pr.headRepo !== `${pr.repo.owner}/${pr.repo.name}` ? "standard" : undefined,
    again: true,
    input: {
      ...(session ? await ports.sessions.brief(id) : { task: null, plan: null }),
      number: pr.number,
      title: pr.title,
      body: pr.body,
      baseSha: survey.baseSha,
      headSha,
      earlierFindings: record.verdict?.findings ?? [],
      authorNotes: authorNotes(pr).map(({ body }) => body),
    },
  });
  if (job.state === "failed" && job.failure.code === "refused") {
    throw new Fault(409, "review_refused", `The critic could not start: ${job.failure.message}`);
  }
}

/** Marked first: the verdict counts without its comment, and a second copy would be noise. */
async function publishVerdict(entry: Entry, { record: { verdict }, pr }: PullFacts): Promise<void> {
  if (!verdict || !pr) return;
  await entry.apply({ record: { published: verdict.key } });
  try {
    const forge = await connect(entry);
    const live = await forge.readHeader(pr.number);
    if (live.state === "OPEN" || (live.state === "MERGED" && verdict.findings.length > 0)) {
      await forge.addComment(live, verdictComment(verdict));
    }
  } catch (error) {
    await entry.tell(`The critic's verdict could not be posted: ${errorMessage(error)}`);
  }
}

async function archiveMerged(entry: Entry, { record, pr, session }: PullFacts): Promise<void> {
  const { id, ports } = entry;
  if (!pr) return;
  const forge = await connect(entry);
  // What git said may be from before a person's last edit in the worktree.
  const work = await ports.git.work(id, forge, pr);
  if (work.commits.length > 0 || work.dirty) {
    entry.work = { key: entry.workKey(session?.stop ?? null), value: work };
    return;
  }
  // A steer may have come while git was asked.
  const latest = ports.sessions.read(id);
  if (latest && isEngaged(latest)) return;
  const owed = session?.manualSteps.filter(({ postMerge }) => postMerge) ?? [];
  await ports.sessions.archive(id);
  await entry.apply({ record: { finished: true } });
  if (owed.length > 0) await entry.tell(`Owed after the merge: ${owed.map(({ text }) => text).join("; ")}`);
  if (!record.merge?.deleteBranch || record.merge.headSha !== pr.headRefOid) return;
  await ports.git
    .deleteBranch(entry.repoPath, forge, pr)
    .catch((error: unknown) => entry.tell(`${pr.headRefName} was not deleted: ${errorMessage(error)}`));
}

/** Publishes the session's commits, and opens its PR unless it has one. A title or body that is given replaces the PR's. */
export async function openPr(entry: Entry, options: OpenOptions): Promise<void> {
  const { id, ports } = entry;
  const forge = await connect(entry);
  if (entry.record.pr) await entry.reread(forge);
  const known = entry.pr?.state === "OPEN" ? entry.pr : null;
  const work = await ports.git.work(id, forge, entry.pr?.state === "MERGED" ? entry.pr : null);
  const { branch, commits } = work;
  const base = ports.sessions.read(id)?.baseBranch ?? "";
  if (branch === base)
    throw new Fault(409, "on_base_branch", `The worktree is on ${base} itself. Switch to a branch of its own.`);
  if (!known && commits.length === 0) {
    throw new Fault(409, "nothing_to_merge", `${branch} has no commits that its base lacks. Commit the work first.`);
  }
  const pushed = await ports.git.push(id, forge, entry.record.ownHead);
  const existing = (known?.headRefName === branch ? known : null) ?? (await findOwnPr(forge, work));
  const { title, body } = options;
  if (existing && (title !== undefined || body !== undefined)) await forge.editPr(existing, { title, body });
  const header =
    existing ??
    (await forge.createPr({
      head: pushed.head,
      base,
      title: title ?? pushed.title,
      body: body ?? pushed.body,
      draft: ports.policy(entry.repoPath, id).draftMode || options.draft,
    }));
  if (header.number !== entry.record.pr?.number) await entry.attach(forge, header);
  await entry.apply({ record: { ownHead: pushed.commit } });
  entry.work = null;
  await entry.reread(forge);
}

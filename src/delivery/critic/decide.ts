// When the critic runs, what its answer counts for, and when its budgets are spent. Pure.
import { fenceUntrusted, truncate } from "../../base/text";
import type { PullRequest } from "../../forge/types";
import { checksOver, isConflicting } from "../pulls/checks";
import { isUnattended, type PullFacts, type Step, type StoredVerdict, steer, wait, whyNotSteer } from "../pulls/facts";
import { CRITIC_MARKER } from "../pulls/feedback";
import type { Critique } from "./role";

/** Times the number of errors in a row. */
const RETRY_AFTER_MS = 30_000;

/** A verdict on another head or diff neither blocks nor permits. */
export function currentVerdict({ record: { verdict }, pr, survey }: PullFacts): StoredVerdict | null {
  return verdict && verdict.headSha === pr?.headRefOid && verdict.patchId === survey?.patchId ? verdict : null;
}

export function spentBudget(facts: PullFacts): { kind: "error" | "review" | "rework"; title: string } | null {
  const { record, policy, pr } = facts;
  const { verdict, errorRound, addressRound, streak } = record;
  if (pr?.state !== "OPEN" || !verdict || verdict.dismissed || record.review || record.reviewWanted) return null;
  if (errorRound >= policy.reviewCap) {
    return { kind: "error", title: `The critic failed ${errorRound} times in a row: ${verdict.summary}` };
  }
  if (streak.length >= 2 * policy.reviewCap) {
    return { kind: "review", title: `The critic asked for changes ${streak.length} times in a row.` };
  }
  const stands = currentVerdict(facts)?.decision === "changes_requested";
  if (!stands || !isUnattended(facts) || addressRound < policy.reviewCap) return null;
  return { kind: "rework", title: `Findings remain after ${addressRound} rounds of rework.` };
}

export function reviewStep(facts: PullFacts, pr: PullRequest, now: number): Step | null {
  const { record, survey, policy, session, reviewJob } = facts;
  if (!survey) return null;
  if (record.review) {
    if (record.review.patchId !== survey.patchId) return { act: "cancel-review" };
    return isUnlaunched(facts) ? { act: "review" } : wait(`The critic is ${reviewJob?.state}.`);
  }
  const serial = record.serial + 1;
  const review = { key: `${facts.id}:${serial}`, headSha: pr.headRefOid, patchId: survey.patchId };
  const start: Step = { act: "note", record: { serial, review, reviewWanted: false } };
  if (record.reviewWanted) return start;

  const verdict = currentVerdict(facts);
  if (verdict && verdict.decision !== "error") return null;
  const known = [record.verdict, ...record.streak].find(
    (it) => it?.patchId === survey.patchId && it.decision !== "error",
  );
  if (known) return { act: "note", record: { verdict: { ...known, headSha: pr.headRefOid }, errorRound: 0 } };

  if (!policy.critic || isConflicting(pr) || !checksOver(facts, pr, now)) return null;
  if (session && (session.activity === "busy" || (policy.autopilot && facts.work?.commits.length))) return null;
  if (record.errorRound >= policy.reviewCap || record.streak.length >= 2 * policy.reviewCap) {
    return wait("The critic's budget is spent. Ask for another review to renew it.");
  }
  const retryAt = verdict ? verdict.updatedAt + RETRY_AFTER_MS * record.errorRound : 0;
  return now < retryAt ? wait("The critic failed, and will try again.", retryAt) : start;
}

/** A refusal to launch is no verdict, and spends no budget. */
function isUnlaunched({ reviewJob: job }: PullFacts): boolean {
  return job === null || (job.state === "failed" && job.failure.code === "refused");
}

export function settleReview(facts: PullFacts, now: number): Step | null {
  const { record, reviewJob: job, survey, pr } = facts;
  if (!record.review) return null;
  if (isUnlaunched(facts)) return pr?.state === "OPEN" ? null : { act: "cancel-review" };
  const common = { ...record.review, dismissed: false, updatedAt: now };
  if (job?.state === "failed") {
    const verdict: StoredVerdict = {
      ...common,
      decision: "error",
      summary: truncate(job.failure.message, 300),
      body: job.failure.output,
      findings: record.verdict?.findings ?? [],
    };
    const tell = `The critic gave no verdict: ${verdict.summary}`;
    return { act: "note", record: { review: null, verdict, errorRound: record.errorRound + 1 }, tell };
  }
  if (job?.state !== "done") return null;
  const findings = findingsOf(job.result, survey?.patchId === record.review.patchId ? survey.files : null);
  const { summary, body } = job.result;
  const decision = findings.length > 0 ? "changes_requested" : "commented";
  const verdict: StoredVerdict = { ...common, decision, summary, body, findings };
  const rounds = findings.length > 0 ? { streak: [...record.streak, verdict] } : { streak: [], addressRound: 0 };
  const tell = `The critic has ${findings.length || "no"} finding${findings.length === 1 ? "" : "s"}: ${summary}`;
  return { act: "note", record: { review: null, verdict, errorRound: 0, ...rounds }, tell };
}

/** Without those about a file that the diff does not touch. A model may write a path from anywhere, or with its line. */
function findingsOf({ findings }: Critique, files: string[] | null): string[] {
  return findings.flatMap(({ file, line, text }) => {
    const named = file
      ?.trim()
      .replace(/^\.\//, "")
      .replace(/:[\d:-]+$/, "");
    if (!named) return [text];
    const isSame = (path: string): boolean => `/${path}`.endsWith(`/${named}`) || named.endsWith(`/${path}`);
    const path = !files || files.includes(named) ? named : files.find(isSame);
    return path ? [`${path}${line ? `:${line}` : ""}: ${text}`] : [];
  });
}

export function addressStep(facts: PullFacts, pr: PullRequest): Step | null {
  const { record, policy } = facts;
  const verdict = currentVerdict(facts);
  if (verdict?.decision !== "changes_requested" || verdict.dismissed || record.review) return null;
  if (record.addressed === verdict.key || record.addressRound >= policy.reviewCap) return null;
  const obstacle = whyNotSteer(facts);
  if (obstacle) return wait(obstacle);
  const addressRound = record.addressRound + 1;
  const text = [
    `The critic asks for changes to your pull request #${pr.number} (round ${addressRound} of ${policy.reviewCap}).`,
    fenceUntrusted("the critic's findings", findingList(verdict)),
    "Fix each one, commit, and publish your commits with the pr_open tool. Where a finding is wrong, say why with pr_reply, which the critic reads. Then end your turn.",
  ].join("\n\n");
  return steer(facts, { source: "critic", text, record: { addressed: verdict.key, addressRound } });
}

export function publishStep({ record: { verdict, published } }: PullFacts): Step | null {
  return verdict && verdict.decision !== "error" && verdict.key !== published ? { act: "publish-verdict" } : null;
}

function findingList({ findings }: StoredVerdict): string {
  return findings.map((finding) => `- ${finding}`).join("\n");
}

export function verdictComment(verdict: StoredVerdict): string {
  const outcome = verdict.findings.length > 0 ? "changes requested" : "no findings";
  const heading = `${CRITIC_MARKER}\n**Shepherd's critic on ${verdict.headSha.slice(0, 8)}: ${outcome}.** ${verdict.summary}`;
  return [heading, findingList(verdict), verdict.body].filter(Boolean).join("\n\n");
}

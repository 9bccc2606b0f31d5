// The train's view of pull requests: those of sessions, and its own.
import { truncate } from "../../base/text";
import type { Check, Forge, PullRequest } from "../../forge/types";
import type { PrConfig } from "../../pr/config/defaults";
import { logExcerpt } from "../../pr/log-excerpt";
import { blockers } from "../pulls/blockers";
import { checkGroups } from "../pulls/checks";
import type { PullFacts } from "../pulls/facts";
import { usesQueue } from "../pulls/merge";
import type { Car, Line, Reading } from "./line";

/** Together they fit one steer many times over. */
const MAX_CHECKS_SHOWN = 8;
const MAX_EVIDENCE_LENGTH = 8000;

export function toCar(facts: PullFacts): Car | null {
  const { id, pr, record, config } = facts;
  if (record.pr?.state !== "open") return null;
  const mustBeLevel = pr?.rules.requiresUpToDate || pr?.mergeStateStatus === "BEHIND";
  return {
    id,
    number: record.pr.number,
    head: pr?.headRefOid ?? record.pr.headSha,
    blockers: blockers(facts).filter(({ code }) => code !== "behind"),
    passed: pr ? checkGroups(pr, config).passing.map(({ name }) => name) : [],
    way: pr && usesQueue(pr) ? "queue" : mustBeLevel ? "one-by-one" : "batch",
    queued: Boolean(pr?.queue.entry),
  };
}

export async function readTrial(
  forge: Forge,
  pr: PullRequest,
  { trial, expected }: Line,
  config: PrConfig,
): Promise<Reading> {
  if (pr.state !== "OPEN" || pr.headRefOid !== trial?.commit) {
    return { state: "gone", reason: `Someone closed or changed the train's pull request, #${pr.number}.` };
  }
  const { failing, inProgress, passing, skipped, unreported } = checkGroups(pr, config);
  if (failing.length > 0) {
    const shown = failing.slice(0, MAX_CHECKS_SHOWN).map((check) => describe(forge, check, config));
    return { state: "red", evidence: (await Promise.all(shown)).join("\n\n") };
  }
  const names = (checks: Check[]): string[] => checks.map(({ name }) => name);
  if (inProgress.length > 0) return { state: "pending", reason: `Waiting for ${names(inProgress).join(", ")}.` };
  const wanted = [...pr.rules.requiredChecks, ...expected];
  const left = names(skipped).filter((name) => wanted.includes(name));
  if (left.length > 0) return { state: "silent", reason: `Skipped, and so not green: ${left.join(", ")}.` };
  const missing = new Set([...unreported, ...expected.filter((name) => !names(passing).includes(name))]);
  if (missing.size > 0) return { state: "silent", reason: `No result yet from ${[...missing].join(", ")}.` };
  return passing.length > 0 ? { state: "green" } : { state: "silent", reason: "No check has reported yet." };
}

async function describe(forge: Forge, check: Check, config: PrConfig): Promise<string> {
  const job = check.jobId ? await forge.readJob(check) : null;
  const lines = [
    `${check.name}: ${check.conclusion}`,
    check.summary,
    check.detailsUrl,
    job?.failedStep && `Failed step: ${job.failedStep.name}`,
    job?.log && logExcerpt(job.log, config.checks.ignoreLogLines),
  ];
  return truncate(lines.filter(Boolean).join("\n"), MAX_EVIDENCE_LENGTH);
}

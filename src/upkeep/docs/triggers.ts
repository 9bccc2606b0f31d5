// When the doc agent runs by itself: on a green pull request that rests, on a merge, and at night.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../base/errors";
import type { Stop } from "../../base/feature";
import { inBackground, log } from "../../base/log";
import type { PrSummary } from "../../delivery/pulls/wire";
import { repoRoot } from "../../herd/settings";
import { defaultBranch, listRepos } from "../../herd/worktree/repos";
import { everyDayAt } from "../../intake/schedules/daily";
import type { Parts } from "../parts";
import { docAgentHour, docAgentSettle } from "../settings";
import type { Run } from "./land";
import type { DocRuns } from "./runs";

/** A conventional subject whose type is `feat` or `config`, or whose scope is `config`. */
export function isDocRelevant(title: string): boolean {
  return /^\s*((feat|config)(\([^)]*\))?|\w+\(config\))!?:/i.test(title);
}

function report(error: unknown): void {
  if (!["doc_run_busy", "no_docs", "nothing_new"].includes(errorCode(error) ?? "")) log.warn("[doc-agent]", error);
}

export function startTriggers({ herd, pulls }: Parts, runs: DocRuns): Stop {
  const { clock, events, settings } = herd.context;
  /** By session: the head that rests. An entry stays after it has fired, so that each head is tried once. */
  const resting = new Map<string, { head: string; cancel(): void }>();
  const runsOn = (repoPath: string, pr: number): Run[] => runs.of(repoPath).filter((run) => run.pr === pr);

  function look(sessionId: string): void {
    const session = pulls.driver.facts(sessionId)?.session;
    const pr = pulls.showing.sessions.get(sessionId)?.pr;
    const isGreen = pr?.state === "open" && !pr.stale && (pr.checks === "success" || pr.noCi);
    const isAtRest = session?.activity === "resting" && session.mergingSince === null;
    // A local pull request's branch is checked out in the session's worktree, and must not move under it.
    const isDue = isGreen && isAtRest && pr.kind !== "local" && isDocRelevant(pr.title);
    if (isDue && resting.get(sessionId)?.head === pr.headSha) return;
    resting.get(sessionId)?.cancel();
    resting.delete(sessionId);
    if (!isDue || runsOn(session.repoPath, pr.number).length > 0) return;
    const begin = (): unknown => runs.begin(session.repoPath, "pre-merge", { pr: pr.number, sessionId }).catch(report);
    resting.set(sessionId, { head: pr.headSha, cancel: clock.after(settings.get(docAgentSettle) * 1000, begin) });
  }

  async function merged(repoPath: string, pr: PrSummary): Promise<void> {
    const isClaimed = runsOn(repoPath, pr.number).some(({ outcome }) => outcome !== "error");
    if (isClaimed || !isDocRelevant(pr.title) || pr.baseRefName !== (await defaultBranch(repoPath))) return;
    await runs.begin(repoPath, "merge").catch(report);
  }

  async function nightly(): Promise<void> {
    const found = (await listRepos(settings.get(repoRoot))).map(({ path }) => path);
    for (const repoPath of new Set([...found, ...(await herd.records.lastUseByRepo()).keys()])) {
      if (existsSync(join(repoPath, "shepherd.toml"))) await runs.begin(repoPath, "nightly").catch(report);
    }
  }

  const stops = [
    pulls.driver.onChange(look),
    events.on("session:git", ({ id, git }) => {
      const repoPath = herd.live.get(id)?.record.repoPath;
      if (repoPath && git?.state === "merged") inBackground("[doc-agent] A merge", merged(repoPath, git));
    }),
    events.on("doc-agent:done", () => {
      // Those that found the repository busy get their turn.
      for (const [id, { cancel }] of new Map(resting)) {
        cancel();
        resting.delete(id);
        look(id);
      }
    }),
    everyDayAt(herd.context, { name: "doc-agent", hour: () => settings.get(docAgentHour), run: nightly }),
  ];
  for (const id of pulls.driver.entries.keys()) look(id);
  return async () => {
    for (const stop of stops) await stop();
    for (const { cancel } of resting.values()) cancel();
  };
}

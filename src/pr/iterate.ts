// One look at a PR, a set or a stack, with memory kept in the state folder.
import { forgeFault } from "../forge/faults";
import type { PullRequest, Watcher } from "../forge/types";
import type { Situation, TickOptions } from "./engine/input";
import { classifiable } from "./engine/review";
import { summarizeSet, summarizeStack } from "./engine/summary";
import { preconditionFault } from "./exit";
import { applyRules, loadRules } from "./local/rules";
import { apiUsage, quotaBand } from "./quota";
import type { SummaryResult, TickResult } from "./result";
import type { Session } from "./session";
import { tick } from "./tick";

export type Mode = "pr" | "set" | "stack";

export interface Report {
  result: TickResult | SummaryResult;
  /** To be called once the result has been written. Until then nothing in it counts as seen. */
  delivered(): void;
}

/** A poll passes a watcher, so that each tick after the first reads only what changed. */
export async function iterate(session: Session, mode: Mode, options: TickOptions, watcher?: Watcher): Promise<Report> {
  const { forge, state, config, numbers, clock } = session;
  const read = (wanted: number[]): Promise<PullRequest[]> =>
    watcher ? watcher.read(forge, wanted) : Promise.all(wanted.map((number) => forge.readPr(number)));
  if (mode === "stack" && !forge.capabilities.stacks)
    throw forgeFault("forge_unsupported", "This forge has no stacks.");

  const [prs, rules] = await Promise.all([read(numbers), loadRules(session.cwd, session.home, session.warn)]);
  const situate = (pr: PullRequest): Situation => {
    const verdicts = rules.length > 0 ? applyRules(rules, classifiable(pr, config), session.warn) : undefined;
    for (const [id, verdict] of verdicts ?? []) state.log(`rule verdict on ${id}: ${JSON.stringify(verdict)}`);
    return {
      pr,
      capabilities: forge.capabilities,
      config,
      options: { ...options, qualified: session.qualified },
      memory: state.recall(forge.repo, pr.number),
      now: clock.now(),
      verdicts,
    };
  };
  const [pr] = prs as [PullRequest];
  if (mode === "set") return withQuota(session, summarizeSet(prs.map(situate)));
  if (mode === "stack") {
    if (!pr.stack) throw preconditionFault(`PR #${pr.number} is not in a stack. Poll it without --stack.`);
    const others = await read(pr.stack.layers.map(({ number }) => number).filter((number) => number !== pr.number));
    const layers = pr.stack.layers.flatMap(({ number }) => [pr, ...others].find((it) => it.number === number) ?? []);
    return withQuota(session, summarizeStack(situate(pr), layers.map(situate)));
  }

  const changed = (): void => watcher?.invalidate(forge, pr.number);
  const { result, observed, shown } = await tick({ forge, situate, changed, trace: (line) => state.log(line) }, pr);
  const record = (change: typeof shown): void =>
    state.record(forge.repo, pr.number, state.recall(forge.repo, pr.number), change);
  record(observed);
  state.recordBranch(forge.repo, pr.number, pr.headRefName);
  state.log(`#${pr.number} at ${pr.headRefOid}: ${result.action}, ${result.status}`);
  return withQuota(session, result, () => record(shown));
}

function withQuota({ forge, config, state }: Session, result: Report["result"], delivered = (): void => {}): Report {
  const usage = forge.usage();
  const ends =
    "mode" in result
      ? result.reason === "all_terminal" || result.nextAction === "escalate"
      : result.action === "cancel" || result.action === "escalate";
  const band = ends ? undefined : quotaBand(usage, config);
  const notice = band && `${band.resetAt}:${band.thresholdPercent}`;
  const isNews = notice !== undefined && state.quotaNotice !== notice;
  return {
    result: { ...result, quotaWarning: isNews ? band : undefined, apiUsage: apiUsage(usage) },
    delivered() {
      delivered();
      if (isNews) state.quotaNotice = notice;
    },
  };
}

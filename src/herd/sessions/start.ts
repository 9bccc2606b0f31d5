import { Automation, AutomationRequest } from "../automation";
import type { Herd } from "../herd";
import type { NewSession, NewTask, Session, Started } from "../wire";
import { createSession, type Origin, repoAt } from "./create";

/** A task on its way to becoming a session. It is JSON, so that it can be stored. */
export interface Start {
  request: NewTask;
  origin: Origin;
  automation: Automation;
}

/** The one way in for every new session. A feature may hold the task or send it elsewhere; otherwise it starts. */
export async function startSession(
  herd: Herd,
  request: NewSession,
  origin: Origin,
  facts: Partial<Automation> = {},
): Promise<Started> {
  if (request.terminal) return createSession(herd, request, origin);
  const automation = Automation.parse({ ...AutomationRequest.parse(request), ...facts });
  const start: Start = { request: { ...request, repoPath: await repoAt(herd, request.repoPath) }, origin, automation };
  for (const extension of herd.extensions.toReversed()) {
    const diverted = await extension.divert?.(start);
    if (diverted) return diverted;
  }
  try {
    return await startNow(herd, start);
  } catch (error) {
    for (const extension of herd.extensions) {
      const held = await extension.refused?.(start, error);
      if (held) return held;
    }
    throw error;
  }
}

/** Lets each feature adjust the task, or refuse it, before anything is made. */
export async function prepareStart(herd: Herd, start: Start): Promise<Start> {
  let prepared = start;
  for (const extension of herd.extensions) prepared = (await extension.prepare?.(prepared)) ?? prepared;
  return prepared;
}

/** The second half of `startSession`, for whoever diverted the task. */
export async function startNow(herd: Herd, start: Start): Promise<Session> {
  const { request, origin, automation } = await prepareStart(herd, start);
  // Variants start from one commit, so that their diffs compare.
  const sibling = herd.live.values().find(({ record }) => record.variantGroup === origin.variantGroup);
  const baseCommit = sibling?.record.baseCommit ?? request.baseCommit;
  return createSession(herd, { ...request, baseCommit }, { ...origin, ...automation });
}

/** What became of the start with this `origin.id`. Null if it failed, was undone or was discarded. */
export async function findStarted(herd: Herd, id: string): Promise<Started | null> {
  // Diverted tasks first: one that is being released has its session before it leaves them.
  let diverted: Started | null = null;
  for (const extension of herd.extensions) diverted ??= (await extension.diverted?.(id)) ?? null;
  const record = await herd.records.find(id);
  return record && record.unfinished !== "creating" ? herd.show(id) : diverted;
}

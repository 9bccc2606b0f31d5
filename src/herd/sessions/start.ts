import { Automation, AutomationRequest } from "../automation";
import type { Herd } from "../herd";
import type { NewSession, NewTask, Session } from "../wire";
import { createSession, type Origin, repoAt } from "./create";

/** A task on its way to becoming a session. */
export interface Start {
  request: NewTask;
  origin: Origin;
  automation: Automation;
}

/** The one way in for every new session: each feature may adjust the task, or refuse it, before anything is made. */
export async function startSession(
  herd: Herd,
  request: NewSession,
  origin: Origin,
  facts: Partial<Automation> = {},
): Promise<Session> {
  if (request.terminal) return createSession(herd, request, origin);
  const automation = Automation.parse({ ...AutomationRequest.parse(request), ...facts });
  let start: Start = { request: { ...request, repoPath: await repoAt(herd, request.repoPath) }, origin, automation };
  for (const extension of herd.extensions) start = (await extension.prepare?.(start)) ?? start;
  return createSession(herd, start.request, { ...start.origin, ...start.automation });
}

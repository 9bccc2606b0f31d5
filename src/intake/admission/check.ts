import { utimes } from "node:fs/promises";
import { dirname } from "node:path";
import { Fault } from "../../base/errors";
import { chooseProfile, requireProfile } from "../../herd/confinement/profile";
import type { Herd } from "../../herd/herd";
import { chooseAgent } from "../../herd/sessions/choice";
import { checkChild } from "../../herd/sessions/create";
import { prepareStart, type Start } from "../../herd/sessions/start";
import { checkUploads } from "../../herd/sessions/uploads";
import { resolveBase } from "../../herd/worktree/create";

/** Refuses now what the start would refuse hours later, when nobody is looking. It makes nothing. */
export async function checkStart(herd: Herd, start: Start): Promise<void> {
  // Preparing to take over a pull request already claims it.
  const { request, origin } = await prepareStart(herd, { ...start, request: { ...start.request, pr: undefined } });
  const parent = origin.parentId ? herd.active(origin.parentId) : null;
  if (parent) checkChild(herd, parent, request.repoPath, request);
  checkUploads(herd, request.images);
  const { provider } = await chooseAgent(herd, request.repoPath, request);
  await requireProfile(herd, chooseProfile(herd, request, parent?.record ?? null, origin.mayLoosen), provider);
  if (request.baseBranch || request.baseCommit)
    await resolveBase(request.repoPath, request.baseBranch, request.baseCommit);
}

/** A task that builds on another must not start from a base that may lack that work. */
export async function requireFreshBase({ request }: Start): Promise<void> {
  if (!request.afterSession || !(await resolveBase(request.repoPath, request.baseBranch)).fetchFailed) return;
  throw new Fault(
    502,
    "fetch_failed",
    "The base could not be fetched, so it may lack the work that this task follows.",
  );
}

/** Staged uploads expire a day after they were last touched. */
export async function keepUploads({ request }: Pick<Start, "request">, now: number): Promise<void> {
  const touch = (path: string): Promise<void> => utimes(dirname(path), new Date(now), new Date(now));
  // One that has expired already is named as such in the prompt.
  await Promise.allSettled((request.images ?? []).map(touch));
}

// From a request to a running session, or to nothing at all.
import { basename } from "node:path";
import { Fault } from "../../base/errors";
import { makePrivateDir } from "../../base/files";
import { log } from "../../base/log";
import { confinedChildBase, chooseProfile, requireProfile } from "../confinement/profile";
import { releaseSandbox } from "../confinement/release";
import type { Herd } from "../herd";
import { isCommand } from "../outbox/actions";
import { addSteer } from "../outbox/steers";
import { bypassPermissions, repoRoot } from "../settings";
import type { NewSession, NewTask, Session } from "../wire";
import { createWorkspace, discardWorkspace, planWorkspace, resolveBase } from "../worktree/create";
import { removeTree } from "../worktree/disk";
import { readRepoFile } from "../worktree/repo-file";
import { defaultBranch, resolveRepo } from "../worktree/repos";
import { chooseAgent } from "./choice";
import { launch } from "./launch";
import { LiveSession } from "./live";
import { nameFromPrompt, slug } from "./names";
import { designation, type NewRecord } from "./record";
import { endProcesses } from "./terminal";
import { attachUploads, checkUploads } from "./uploads";

/** Below one task that a person started. It stops an agent that starts agents in a loop. */
const MAX_DESCENDANTS = 25;

export interface Origin {
  /** The new session's id, chosen beforehand so that a dispatch can record it. */
  id: string;
  parentId: string | null;
  variantGroup?: string;
  /** Whether it may ask for less confinement than the repository has by default. */
  mayLoosen: boolean;
}

export function repoAt(herd: Herd, path: string): Promise<string> {
  return resolveRepo(path, herd.context.settings.get(repoRoot));
}

export async function createSession(herd: Herd, request: NewSession, origin: Origin): Promise<Session> {
  const repoPath = await repoAt(herd, request.repoPath);
  if (origin.parentId) checkChild(herd, herd.active(origin.parentId), repoPath, request);
  return request.terminal ? createShell(herd, repoPath, origin) : createTask(herd, { ...request, repoPath }, origin);
}

export function checkChild(herd: Herd, parent: LiveSession, repoPath: string, request: NewSession): void {
  const refuse = (message: string): Fault => new Fault(403, "child_refused", message);
  if (request.terminal) throw refuse("An agent cannot open a shell session.");
  if (request.mergeTrainPrs) throw refuse("An agent cannot launch the merge train. Ask the operator.");
  if (herd.context.settings.get(bypassPermissions, repoPath) && !parent.record.bypassesPermissions) {
    throw refuse(`Agents in ${repoPath} bypass permission prompts and yours do not, so you cannot start one there.`);
  }
  const sessions = [...herd.live.keys()];
  const root =
    sessions.find((id) => herd.descendsFrom(parent.id, id) && !herd.live.get(id)?.record.parentId) ?? parent.id;
  if (sessions.filter((id) => herd.descendsFrom(id, root)).length >= MAX_DESCENDANTS) {
    throw refuse(`One task may have ${MAX_DESCENDANTS} active sub-tasks at most. Archive some first.`);
  }
}

async function createTask(herd: Herd, request: NewTask, origin: Origin): Promise<Session> {
  const { repoPath } = request;
  checkUploads(herd, request.images);
  const { provider, model, effort } = await chooseAgent(herd, repoPath, request);
  const parent = origin.parentId ? herd.active(origin.parentId).record : null;
  const sandboxProfile = chooseProfile(herd, request, parent, origin.mayLoosen);
  const baseBranch =
    parent && parent.sandboxProfile !== "trusted" ? confinedChildBase(herd, parent, request) : request.baseBranch;
  const [base] = await Promise.all([
    resolveBase(repoPath, baseBranch, request.baseCommit),
    requireProfile(herd, sandboxProfile, provider),
  ]);
  const { copy } = await readRepoFile(repoPath, base.baseCommit);
  const prompt = request.prompt.replaceAll("\0", "");
  const wanted = slug(request.name ?? "") || nameFromPrompt(prompt);

  // The record comes first, so that whatever a crash leaves of the worktree can be found and undone.
  const { session, plan } = await herd.serial.run(`repo ${repoPath}`, async () => {
    const taken = (name: string): boolean =>
      herd.live.values().some(({ record }) => record.repoPath === repoPath && record.name === name);
    const storeDir = herd.path(origin.id, "store");
    const plan = await planWorkspace({ repoPath, name: wanted, base, storeDir, branch: request.branch, taken });
    const { name, path: worktreePath, branch, baseBranch, baseCommit, createsBranch } = plan;
    const where = { repoPath, worktreePath, branch, baseBranch, baseCommit, createsBranch };
    const agent = { agentProvider: provider.id, model, effort, plain: request.plain ?? false, sandboxProfile };
    return {
      plan,
      session: await register(herd, { ...origin, ...where, ...agent, name, prompt, createdAt: herd.now() }),
    };
  });
  session.provider = provider;

  return bringUp(herd, session, async () => {
    await createWorkspace({ ...plan, ...herd.workspace(session.record) }, { copy });
    const from = `${plan.baseBranch} at ${plan.baseCommit.slice(0, 8)}`;
    const stale = base.fetchFailed ? " The base could not be fetched, so it may be out of date." : "";
    const made = plan.createsBranch
      ? `Made ${plan.branch} from ${from}.`
      : `Took over ${plan.branch}, based on ${from}.`;
    await herd.tell(session.id, "created", made + stale);
    const text = prompt + (await attachUploads(herd, plan.path, request.images, request.attachmentNames));
    const asCommand = !origin.parentId && (await isCommand(herd, session, text));
    await addSteer(herd, session, { text, source: "task", asCommand });
  });
}

async function createShell(herd: Herd, repoPath: string, origin: Origin): Promise<Session> {
  const baseBranch = await defaultBranch(repoPath).catch(() => "");
  const session = await herd.serial.run(`repo ${repoPath}`, () => {
    const existing = herd.live.values().find(({ record }) => record.terminal && record.repoPath === repoPath);
    if (existing) {
      const message = `${designation(existing.record)} is already a shell in ${repoPath}.`;
      throw new Fault(409, "terminal_exists", message, { details: { existingId: existing.id } });
    }
    const name = `shell-${slug(basename(repoPath))}`.replace(/-$/, "");
    const where = { repoPath, worktreePath: repoPath, baseBranch };
    return register(herd, {
      ...origin,
      ...where,
      name,
      prompt: "",
      agentProvider: "shell",
      terminal: true,
      createdAt: herd.now(),
    });
  });
  return bringUp(herd, session, () => herd.tell(session.id, "created", `Opened a shell in ${repoPath}.`));
}

async function register(herd: Herd, { mayLoosen: _mayLoosen, ...given }: NewRecord & Origin): Promise<LiveSession> {
  const session = new LiveSession(await herd.records.insert({ ...given, unfinished: "creating" }), null, herd.now());
  session.transitions++;
  session.absence = "gone";
  herd.live.set(session.id, session);
  return session;
}

/** Nothing is typed before `unfinished` is cleared, so undoing a start that got no further loses no work. */
function bringUp(herd: Herd, session: LiveSession, prepare: () => Promise<void>): Promise<Session> {
  return herd.exclusive(session, async () => {
    try {
      makePrivateDir(herd.path(session.id));
      await prepare();
      await launch(herd, session);
      await herd.update(session, { unfinished: null });
    } catch (error) {
      await undoStart(herd, session).catch((failure) =>
        log.warn("Undoing a start failed until the next restart", failure),
      );
      throw error;
    }
    session.transitions--;
    herd.publish(session);
    return herd.show(session.id);
  });
}

export async function undoStart(herd: Herd, session: LiveSession): Promise<void> {
  const { record } = session;
  herd.live.delete(session.id);
  await endProcesses(herd, session);
  session.releaseAll();
  if (!record.terminal) await discardWorkspace({ ...herd.workspace(record), createsBranch: record.createsBranch });
  await releaseSandbox(herd, record);
  await removeTree(herd.path(session.id));
  await herd.records.remove(session.id);
}

// From the doc agent's edits to one commit on the forge. Every step can be repeated after a restart.
import { git, tryGit } from "../../base/git";
import { log } from "../../base/log";
import { branchTip, fetchHead, pushBranch, pushTarget } from "../../forge/branches";
import type { Forge } from "../../forge/types";
import type { Parts } from "../parts";
import { applyPatch, commitStaged, openOnce, type Proposal } from "../publish";
import type { DocRun } from "../wire";
import type { DocBrief } from "./role";
import { scopeOf } from "./scope";

export interface Run extends DocRun, DocBrief {
  sessionId: string | null;
  base: string;
  /** What the agent works on. */
  commit: string;
  /** The kept edits on `commit`, and the same on the base. Each is stored before it is pushed. */
  docCommit: string | null;
  standalone: string | null;
  failures: number;
}

type Save = (changes: Partial<Run>) => Promise<void>;

const TITLE = "docs: follow recent changes";
/** A plain file, or none. A link or a program is no document. */
const DOCUMENT_MODES = ["100644", "000000"];

export function proposalOf(run: Run, forge: Forge, commit: string): Proposal {
  return {
    repoPath: run.repoPath,
    forge,
    base: run.base,
    commit,
    branch: `shepherd/docs-update-${run.id.slice(0, 8)}`,
  };
}

export async function commitInScope(parts: Parts, run: Run, patch: string): Promise<Partial<Run>> {
  const matches = scopeOf(run.globs);
  const [files, dropped]: [string[], string[]] = [[], []];
  const target = { repoPath: run.repoPath, parent: run.commit, message: TITLE };
  const docCommit = await commitStaged(parts, target, async (inIndex) => {
    await applyPatch(inIndex, patch);
    const raw = await inIndex(["diff-index", "--cached", "--raw", "-z", "--no-renames", run.commit]);
    let undo = "";
    for (const [, was, mode = "", blob, path = ""] of raw.matchAll(/:(\d+) (\d+) (\w+) \w+ \w+\0([^\0]+)\0/g)) {
      const isKept = matches(path) && DOCUMENT_MODES.includes(mode);
      (isKept ? files : dropped).push(path);
      if (!isKept) undo += `${was} ${blob}\t${path}\0`;
    }
    await inIndex(["update-index", "-z", "--index-info"], undo);
  });
  return { docCommit, files, dropped };
}

export async function land(parts: Parts, run: Run, docCommit: string, save: Save): Promise<Partial<Run>> {
  const { repoPath } = run;
  const forge = await parts.pulls.forges.of(repoPath);
  let { standalone } = run;
  if (!standalone) {
    const url = run.pr === null ? null : await pushOnto(forge, run, run.pr, docCommit);
    if (url !== null) return { outcome: "pushed", url };
    const patch = await tryGit(repoPath, ["diff-tree", "-p", "--binary", "--full-index", run.commit, docCommit]);
    if (patch.code !== 0) throw new Error(patch.stderr);
    const target = { repoPath, parent: await branchTip(repoPath, forge, run.base), message: TITLE };
    standalone = await commitStaged(parts, target, (inIndex) => applyPatch(inIndex, patch.bytes));
    // The base has these very edits, as when the code merged just after they were pushed.
    if (!standalone) return { outcome: "nochange" };
    await save({ standalone });
  }
  const origin = run.pr === null ? "" : ` It belongs with #${run.pr}.`;
  const body = `Written by Shepherd's doc agent, for you to review.${origin}\n\n${run.detail}`;
  return { outcome: "pr", url: (await openOnce(proposalOf(run, forge, standalone), { title: TITLE, body })).url };
}

/** The PR's URL if it is open and has the commit. Null if it never will. */
async function pushOnto(forge: Forge, run: Run, number: number, commit: string): Promise<string | null> {
  const { repoPath } = run;
  const before = await forge.readHeader(number);
  const target = await pushTarget(repoPath, forge, before.headRefName);
  // A push for a PR from someone else's fork would only make a stray branch of that name.
  if (before.state !== "OPEN" || target?.headRepo.toLowerCase() !== before.headRepo?.toLowerCase()) return null;
  if (before.headRefOid !== run.commit) {
    await fetchHead(repoPath, forge, before);
    const lacking = await git(repoPath, ["rev-list", "-1", commit, `^${before.headRefOid}`]);
    return lacking ? null : before.url;
  }
  try {
    await pushBranch(repoPath, forge, { branch: before.headRefName, commit });
  } catch (error) {
    // The push may have arrived although it failed, so only a later look at the head can say.
    if (run.failures === 0) throw error;
    log.warn(`[doc-agent] Pushing onto #${number} failed`, error);
    return null;
  }
  return (await forge.readHeader(number)).state === "OPEN" ? before.url : null;
}

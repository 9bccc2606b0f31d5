import { Fault } from "../../base/errors";
import type { Pulls } from "../../delivery/pulls/feature";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import type { Admission } from "../admission/feature";
import type { IssueForge } from "../drain/ports";

/** How many of a repository's open issues are listed: the newest. */
export const MAX_LISTED = 200;

/** The features that intake builds on. */
export interface Parts {
  herd: Herd;
  pulls: Pulls;
  admission: Admission;
  notifier: Notifier;
}

/** Null for a repository that is on no forge. */
export async function findIssueForge({ pulls }: Parts, repoPath: string): Promise<IssueForge | null> {
  const forge = await pulls.forges.of(repoPath);
  return forge.issues ? (forge as IssueForge) : null;
}

export async function issueForge(parts: Parts, repoPath: string): Promise<IssueForge> {
  const forge = await findIssueForge(parts, repoPath);
  if (forge) return forge;
  const message = `${repoPath} has no issues: no remote of it is on a known forge, or its repoMode is lightweight.`;
  throw new Fault(400, "no_forge", message);
}

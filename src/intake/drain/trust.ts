// Whether an issue's text may direct an agent that nobody watches. Whatever cannot be shown is refused.
import { isForgeFault } from "../../forge/faults";
import type { History } from "../../forge/issues/types";
import type { IssueForge } from "./ports";

const TRUSTED = ["OWNER", "MEMBER", "COLLABORATOR"];
const WRITERS = ["ADMIN", "MAINTAIN", "WRITE"];

/** Why it may not; null if it may. `vouchedAt` is when a person of the repository chose the issue as it then read. */
export async function distrust(
  forge: Pick<IssueForge, "readPermission">,
  history: History,
  { vouchedAt, trustsAuthors }: { vouchedAt: number; trustsAuthors: boolean },
): Promise<string | null> {
  const { issue, authorAssociation } = history;
  const author = issue.author.login;
  if (authorAssociation === null && !trustsAuthors) {
    return "This forge does not say who an author is to the repository. Set SHEPHERD_TRUST_ISSUE_AUTHORS=1 to trust them all.";
  }
  if (authorAssociation !== null && !TRUSTED.includes(authorAssociation)) {
    return `Its author, ${author}, is not an owner, member or collaborator. Read it, and start it yourself.`;
  }
  return strangersEdit(forge, history, vouchedAt);
}

/** Names whoever may have changed the text since `vouchedAt` without the right to; null if nobody has. */
export async function strangersEdit(
  forge: Pick<IssueForge, "readPermission">,
  { issue, authorAssociation, edits }: History,
  vouchedAt: number,
): Promise<string | null> {
  for (const login of new Set(edits.filter(({ at }) => at > vouchedAt).map((edit) => edit.login))) {
    if (login === issue.author.login && TRUSTED.includes(authorAssociation ?? "")) continue;
    const permission = await forge.readPermission(login).catch((error: unknown) => {
      if (isForgeFault(error, "forge_auth", "forge_refused")) return null;
      throw error;
    });
    if (WRITERS.includes(permission ?? "")) continue;
    return `${login}, who is not known to have write access, may have edited it since it was chosen. Read it, then label it or start its epic again.`;
  }
  return null;
}

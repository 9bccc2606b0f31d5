// A launched train: an agent that goes through some pull requests with the operator. The CLI and the HUD share this.
import type { NewTask, Session } from "../../herd/wire";
import type { GitState } from "../pulls/wire";

export function launchRequest(repoPath: string, prs: number[], baseBranch?: string): NewTask {
  const list = prs.map((number) => `#${number}`).join(", ");
  const prompt = [
    `Run a merge train over these pull requests: ${list}.`,
    "Read each one's diff, checks and reviews. Find those that conflict, overlap or depend on one another, and propose an order to merge them in, with your reasons and whatever you would leave out.",
    "Then stop, and merge nothing until I approve the order.",
    "Once I have, take them one at a time. Check that each still merges and passes on the latest base, and merge it with the forge's own tool, pinned to the head that you checked. Where you have no such tool, give me the `shepherd merge-pr` command to run. Stop and tell me at the first that fails.",
  ].join("\n\n");
  return { repoPath, baseBranch, prompt, name: "merge-train", mergeTrainPrs: prs, force: true };
}

/** By repository, the one with the most first: the open pull requests that are flagged ready and not under review. */
export function flaggedPrs(
  sessions: Pick<Session, "id" | "repoPath" | "readyToMerge">[],
  git: Record<string, GitState>,
  reviewing: string[],
): [repoPath: string, prs: number[]][] {
  const flagged = sessions.filter(
    ({ id, readyToMerge }) => readyToMerge && git[id]?.state === "open" && !reviewing.includes(id),
  );
  return [...Map.groupBy(flagged, ({ repoPath }) => repoPath)]
    .map(([repoPath, some]): [string, number[]] => [repoPath, some.flatMap(({ id }) => git[id]?.number ?? [])])
    .sort((a, b) => b[1].length - a[1].length);
}

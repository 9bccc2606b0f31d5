import { z } from "zod";
import { fenceUntrusted } from "../../base/text";
import type { Role } from "../../delivery/jobs/role";
import { docAgentRole } from "../settings";

export interface DocBrief {
  globs: string[];
  /** Null when the whole history is new. */
  since: string | null;
  commits: string;
}

export const docAgent: Role<DocBrief, { summary: string }> = {
  name: "docAgent",
  instructions:
    "You keep a repository's hand-written documentation true to its code. Change only what a recent change made wrong or left out, in the voice of the page. Check each statement against the source. Do not tidy, reword or restructure anything else, and do not commit. Changing nothing is a good result.",
  prompt: ({ globs, since, commits }) =>
    [
      `Bring the documentation up to date with ${since ? `\`git diff ${since} HEAD\`` : "the code at HEAD"}.`,
      `Edit only files that match: ${globs.join(", ")}. Any other edit is thrown away.`,
      fenceUntrusted("the commits", commits),
    ].join("\n\n"),
  result: z.object({ summary: z.string().max(4000).describe("What you changed and why, for the pull request") }),
  tools: "edit",
  timeLimitMs: 20 * 60_000,
  settings: docAgentRole,
};

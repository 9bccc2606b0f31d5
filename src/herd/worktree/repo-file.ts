import { isAbsolute } from "node:path";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { git } from "../../base/git";
import { parseToml } from "../../base/toml";

const FILE_NAME = "shepherd.toml";

const Text = z.string().trim().min(1);
const InnerPath = Text.refine(
  (path) => !isAbsolute(path) && !path.split("/").some((part) => part === ".." || part === ".git"),
  "must be a path inside the repository",
);

const RepoFile = z.strictObject({
  setup: Text.optional(),
  copy: z.array(InnerPath).default([]),
  check: Text.optional(),
  hosts: z.array(Text).default([]),
  docs: z.array(InnerPath).optional(),
  roles: z.strictObject({ reviewer: Text.optional(), merger: Text.optional() }).default({}),
});
export type RepoFile = z.infer<typeof RepoFile>;

/** `commit` must be of the base branch: an agent could put any command into its own copy. */
export async function readRepoFile(repoPath: string, commit: string): Promise<RepoFile> {
  if (!(await git(repoPath, ["ls-tree", "--end-of-options", commit, FILE_NAME]))) return RepoFile.parse({});
  const stdin = `${commit}:${FILE_NAME}\n`;
  const output = await git(repoPath, ["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], { stdin });
  if (!output.startsWith("blob\n")) {
    throw new Fault(400, "invalid_input", `${FILE_NAME} must be a file, or a link to a file of the repository.`);
  }
  return parseToml(RepoFile, output.replace(/^blob\n\uFEFF?/, ""), FILE_NAME);
}

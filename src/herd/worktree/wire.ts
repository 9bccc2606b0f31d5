import { z } from "zod";

export const WorktreeStatus = z.object({
  base: z.string(),
  baseRef: z.string(),
  fetchFailed: z.boolean(),
  /** The branch that is checked out; null on a detached HEAD. */
  head: z.string().nullable(),
  headSha: z.string().nullable(),
  mergeBase: z.string().nullable(),
  baseSha: z.string().nullable(),
  behindBase: z.number().nullable(),
  aheadOfBase: z.number().nullable(),
  upstream: z.string().nullable(),
  unpushedCount: z.number().nullable(),
  unpushed: z.array(z.object({ sha: z.string(), subject: z.string(), authoredAt: z.number() })),
  dirty: z.boolean(),
});
export type WorktreeStatus = z.infer<typeof WorktreeStatus>;

export const DiffFile = z.object({
  path: z.string(),
  oldPath: z.string().optional(),
  status: z.enum(["added", "modified", "deleted", "renamed"]),
  additions: z.number(),
  deletions: z.number(),
  binary: z.boolean(),
  /** The patch was left out for its size. */
  truncated: z.boolean().optional(),
  /** As git prints it, from the `diff --git` line on. */
  patch: z.string().optional(),
});
export type DiffFile = z.infer<typeof DiffFile>;

export const Diff = z.object({
  base: z.string(),
  baseRef: z.string(),
  head: z.string().nullable(),
  fetchFailed: z.boolean(),
  truncated: z.boolean(),
  files: z.array(DiffFile),
});
export type Diff = z.infer<typeof Diff>;

export const DiffSize = z.object({ files: z.number(), additions: z.number(), deletions: z.number() });
export type DiffSize = z.infer<typeof DiffSize>;

export const Branch = z.object({
  name: z.string(),
  isDefault: z.boolean(),
  local: z.boolean(),
  remote: z.boolean(),
  /** The worktree that has it checked out. */
  checkedOutAt: z.string().nullable(),
  committedAt: z.number(),
});
export type Branch = z.infer<typeof Branch>;

export const FileEntry = z.object({
  name: z.string(),
  /** From the top of the worktree. */
  path: z.string(),
  type: z.enum(["file", "directory", "symlink"]),
  size: z.number(),
  modifiedAt: z.number(),
});
export type FileEntry = z.infer<typeof FileEntry>;

import { useEffect, useState } from "react";
import { errorMessage } from "../../../src/base/errors";
import type { Diff, DiffFile } from "../../../src/herd/worktree/wire";
import { api } from "../../data/api";
import { type Resource, useApi } from "../../data/use-api";
import { useFollowed } from "../use-followed";

/** Up to this many files, the patches come about as fast as the bare list. */
const SMALL_DIFF_FILES = 60;
const WORKTREE = { untracked: true, fetch: false };

/** A session's worktree against its base, or one checkpoint against the one before. */
export interface DiffSource {
  id: string;
  checkpoint?: number;
}

/** A large diff comes in two steps: the list of files, which is enough to lay the page out, and then their patches. */
export function useDiff({ id, checkpoint }: DiffSource, expectedFiles = 0): Resource<Diff> {
  const [large] = useState(expectedFiles > SMALL_DIFF_FILES);
  const list = useRead({ id, checkpoint }, large && { patches: false });
  const whole = useFollowed(
    useRead({ id, checkpoint }, { patches: true }),
    checkpoint === undefined ? id : "",
    "session:edited",
  );
  return { ...whole, data: whole.data ?? list.data };
}

function useRead({ id, checkpoint }: DiffSource, query: { patches: boolean } | false): Resource<Diff> {
  const ofWorktree = query && checkpoint === undefined ? { params: { id }, query: { ...WORKTREE, ...query } } : null;
  const ofTurn = query && checkpoint !== undefined ? { params: { id, n: String(checkpoint) }, query } : null;
  const worktree = useApi("GET /api/sessions/:id/diff", ofWorktree);
  const turn = useApi("GET /api/sessions/:id/checkpoints/:n/diff", ofTurn);
  return ofTurn ? turn : worktree;
}

/** A file with its patch, which is asked for alone if the whole diff had no room for it. */
export function useWholeFile({ id, checkpoint }: DiffSource, file: DiffFile): DiffFile & { error?: string } {
  const [alone, setAlone] = useState<DiffFile & { error?: string }>();
  useEffect(() => {
    if (!file.truncated) return;
    const ended = new AbortController();
    const { signal } = ended;
    const query = { path: file.path, long: true };
    const reading =
      checkpoint === undefined
        ? api.call("GET /api/sessions/:id/diff", { params: { id }, query: { ...WORKTREE, ...query }, signal })
        : api.call("GET /api/sessions/:id/checkpoints/:n/diff", {
            params: { id, n: String(checkpoint) },
            query,
            signal,
          });
    reading.then(
      ({ files }) => setAlone(files.find(({ path }) => path === file.path) ?? file),
      (error: unknown) => signal.aborted || setAlone({ ...file, error: errorMessage(error) }),
    );
    return () => ended.abort();
  }, [id, checkpoint, file]);
  return file.truncated ? (alone ?? { ...file, truncated: false }) : file;
}

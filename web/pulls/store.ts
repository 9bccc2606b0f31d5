// Every session's pull request: one request for each snapshot, then events.
import { useSyncExternalStore } from "react";
import type { GitState } from "../../src/delivery/pulls/wire";
import { api } from "../data/api";
import { cell } from "../data/cell";
import { epoch, onFrame } from "../data/connection";

type Prs = Record<string, GitState | null>;

const prs = cell<Prs>({});
/** What events said while the list was being read, which is newer than the list. */
let since: Prs = {};
let readAt = -1;

async function read(): Promise<void> {
  const snapshot = epoch.get();
  if (snapshot === readAt || snapshot === 0) return;
  [readAt, since] = [snapshot, {}];
  // A failure means that the connection is going, and its return brings another snapshot.
  const all = await api.call("GET /api/git").catch(() => ({}));
  if (snapshot === readAt) prs.set({ ...all, ...since });
}

epoch.subscribe(read);
onFrame((frame) => {
  if (frame.event !== "session:git") return;
  since[frame.data.id] = frame.data.git;
  prs.set({ ...prs.get(), [frame.data.id]: frame.data.git });
});

function subscribe(listener: () => void): () => void {
  void read();
  return prs.subscribe(listener);
}

export function usePr(id: string): GitState | null {
  return useSyncExternalStore(subscribe, () => prs.get()[id] ?? null);
}

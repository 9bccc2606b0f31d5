// The build queues of all active sessions, read once and then kept current by events.
import { useSyncExternalStore } from "react";
import type { Queue } from "../../src/delivery/queue/wire";
import { api } from "../data/api";
import { cell } from "../data/cell";
import { epoch, onFrame } from "../data/connection";

const queues = cell<Record<string, Queue>>({});
/** The updates since the last snapshot was asked for, which are newer than it. */
let updates: Record<string, Queue> = {};

onFrame((frame) => {
  if (frame.event !== "queue:update") return;
  updates[frame.data.sessionId] = frame.data;
  queues.set({ ...queues.get(), ...updates });
});

epoch.subscribe(async () => {
  updates = {};
  // A server that cannot be reached ends this epoch, and the next one asks again.
  const snapshot = await api.call("GET /api/queues").catch(() => queues.get());
  queues.set({ ...snapshot, ...updates });
});

export function useQueue(sessionId: string): Queue | undefined {
  return useSyncExternalStore(queues.subscribe, () => queues.get()[sessionId]);
}

export function progressOf({ steps }: Queue): string {
  return `${steps.filter(({ status }) => status === "done" || status === "skipped").length}/${steps.length}`;
}

// How components read the live herd.
import { useCallback, useEffect, useEffectEvent, useSyncExternalStore } from "react";
import type { Events } from "../../src/base/events";
import type { Session } from "../../src/herd/wire";
import { useCell } from "./cell";
import { connection, herd, onFrame } from "./connection";
import type { Entry, Listing } from "./herd-store";

/** The active sessions, oldest first. For a session's busy fields, use `useEntry`. */
export function useHerd(): Listing[] {
  return useSyncExternalStore(herd.subscribeToList, herd.list);
}

/** An active session with its hold, block and question. Undefined for one that is archived or unknown. */
export function useEntry(id: string | undefined): Entry | undefined {
  const subscribe = useCallback((listener: () => void) => herd.subscribe(id ?? "", listener), [id]);
  return useSyncExternalStore(subscribe, () => herd.entry(id ?? ""));
}

/** The same, by the designation or id in an address. */
export function useEntryAt(reference: string): Entry | undefined {
  const find = (): string | undefined =>
    herd.list().find(({ id, desig }) => id === reference || desig.toUpperCase() === reference.toUpperCase())?.id;
  return useEntry(useSyncExternalStore(herd.subscribeToList, find));
}

/** False while the connection to the server, or to the session's machine, is lost: no state may be shown as current. */
export function useIsLive(session?: Pick<Session, "connection">): boolean {
  return useCell(connection) !== "lost" && session?.connection?.state !== "disconnected";
}

export function useServerEvent<Name extends keyof Events>(name: Name, listener: (data: Events[Name]) => void): void {
  const notify = useEffectEvent(listener);
  useEffect(() => onFrame((frame) => frame.event === name && notify(frame.data as Events[Name])), [name]);
}

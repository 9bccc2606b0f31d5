// The hosts that each session's proxy has blocked.
import { join } from "node:path";
import { inBackground } from "../../base/log";
import { watchChanges } from "../../base/watch";
import { readLines } from "../../sandbox/egress";
import { allows, parseEndpoint } from "../../sandbox/hosts";
import type { Herd } from "../herd";
import type { SessionRecord } from "../sessions/record";
import { blockedDir, extraHosts } from "./allowlist";

declare module "../../base/events" {
  interface Events {
    /** Once for each host of a session. `settings:changed` tells that one was allowed. */
    "session:egress-drop": { id: string; host: string };
  }
}

export function blockedFile(herd: Herd, id: string): string {
  return join(blockedDir(herd.context), id);
}

/** Oldest first, less those that have been allowed since. */
export function blockedHosts(herd: Herd, { id, repoPath }: SessionRecord): string[] {
  const allowed = extraHosts(herd.context, repoPath);
  return readLines(blockedFile(herd, id)).filter((entry) => {
    const endpoint = parseEndpoint(entry);
    return endpoint && !allows(allowed, { ...endpoint, port: endpoint.port || 443 });
  });
}

/** Announces each host that is blocked from now on. Gives what stops that. */
export function watchBlocked(herd: Herd, ids: string[]): () => void {
  const announced = new Map(ids.map((id) => [id, readLines(blockedFile(herd, id)).length]));
  const announce = (id: string): void => {
    const hosts = herd.live.has(id) ? readLines(blockedFile(herd, id)) : [];
    for (const host of hosts.slice(announced.get(id) ?? 0)) {
      herd.context.events.publish("session:egress-drop", { id, host });
      inBackground("Noting a blocked host", herd.tell(id, "egress-drop", `The sandbox blocked ${host}.`));
    }
    if (hosts.length > 0) announced.set(id, hosts.length);
    else announced.delete(id);
  };
  return watchChanges(blockedDir(herd.context), (changed) => changed.forEach(announce));
}

// The proxy of one sandbox, as its warden runs it.
import { appendFileSync, openSync, rmSync } from "node:fs";
import { readTextFile } from "../base/files";
import { type Egress, SOCKETS } from "./plan";
import { createProxy } from "./proxy";

/** More than a person looks through. A program that makes up names must not fill the disk. */
const MAX_BLOCKED_HOSTS = 200;

export function readLines(path: string | undefined): string[] {
  return path ? (readTextFile(path) ?? "").split("\n").slice(0, -1) : [];
}

export function serveEgress({ socketDir, hostsFile, blockedFile, ...policy }: Egress): void {
  const noteBlocked = (entry: string): void => {
    const known = readLines(blockedFile);
    if (!blockedFile || known.includes(entry) || known.length >= MAX_BLOCKED_HOSTS) return;
    appendFileSync(blockedFile, `${entry}\n`, { mode: 0o600 });
  };
  // By way of a descriptor, as a socket's path may have only 107 bytes.
  const path = `/proc/self/fd/${openSync(socketDir, "r")}/${SOCKETS.proxy}`;
  rmSync(path, { force: true });
  createProxy(() => ({ ...policy, hosts: [...policy.hosts, ...readLines(hostsFile)] }), noteBlocked).listen(path);
}

// A terminal host. It reads its TerminalSpec from stdin, prints a StartResult, and then speaks only on its socket.
import { readFileSync, rmSync, statSync, writeSync } from "node:fs";
import { errorMessage, Fault } from "../base/errors";
import { Host } from "./host";
import { linkHandlers } from "./link";
import type { StartResult } from "./protocol";
import type { TerminalSpec } from "./types";

/**
 * A connected server watches the socket file for all its hosts. They cannot each do so: Linux gives a user 128
 * inotify instances, which the agents need too. Only a host without a server looks for itself, this often.
 */
const ORPHAN_CHECK_MS = 3000;

function serve(spec: TerminalSpec): void {
  const inode = (): number | undefined => statSync(spec.socketPath, { throwIfNoEntry: false })?.ino;
  const userMask = process.umask(0o177);
  Bun.listen({ unix: spec.socketPath, socket: linkHandlers(() => host.accept()) });
  process.umask(userMask);
  const ownInode = inode();
  let orphanTimer: Timer | undefined;
  let closing = false;

  function checkSocket(watched: boolean): void {
    clearTimeout(orphanTimer);
    if (!watched) orphanTimer = setTimeout(checkSocket, ORPHAN_CHECK_MS, false);
    if (inode() !== ownInode) close();
  }

  function close(): void {
    if (closing) return;
    closing = true;
    void host.program.end().finally(() => {
      try {
        if (inode() === ownInode) rmSync(spec.socketPath);
      } finally {
        process.exit(0);
      }
    });
  }

  let host: Host;
  try {
    host = new Host(spec, { checkSocket, close });
  } catch (error) {
    rmSync(spec.socketPath, { force: true });
    throw error;
  }
  process.on("SIGTERM", close);
  // An agent's night of work outweighs one lost frame.
  process.on("uncaughtException", () => {});
  checkSocket(false);
}

let result: StartResult = { ok: true };
try {
  serve(JSON.parse(readFileSync(0, "utf8")));
} catch (error) {
  const { status, code, message } =
    error instanceof Fault ? error : new Fault(500, "host_failed", `No terminal could start: ${errorMessage(error)}`);
  result = { ok: false, status, code, message };
}
writeSync(1, `${JSON.stringify(result)}\n`);
if (!result.ok) process.exit(1);

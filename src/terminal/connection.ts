import { existsSync, type FSWatcher, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { Fault } from "../base/errors";
import { log } from "../base/log";
import { dial, type ServerLink, unreachable, versionFault } from "./dial";
import { Link } from "./link";
import { endProcesses, startTime, waitForExit, withDescendants } from "./processes";
import type { FromHost, Question } from "./protocol";
import type { Screen, Terminal, TerminalChange, TerminalState } from "./types";

/** A host answers within milliseconds unless it is stopped, or the machine is swapping. */
const ANSWER_TIMEOUT_MS = 20_000;
/** The serial under which the host's hello is awaited like an answer. */
const HELLO = 0;

const gone = (): Fault => new Fault(409, "terminal_gone", "The session's terminal is gone.");

/** The server's side of a connection to a host. */
export class HostConnection implements Terminal {
  readonly link: ServerLink = new Link({ message: (message) => this.message(message), close: () => this.hungUp() });
  state!: TerminalState;
  private readonly listeners = new Set<(change: TerminalChange) => void>();
  private readonly waiting = new Map<number, PromiseWithResolvers<unknown>>();
  private readonly ended = Promise.withResolvers<void>();
  private lastSerial = HELLO;
  private connected = true;
  private released = false;
  private closing: Promise<void> | null = null;
  private watcher: FSWatcher | null = null;

  constructor(readonly socketPath: string) {}

  /** False when the host hangs up first. */
  async greet(): Promise<boolean> {
    this.link.send({ type: "watch" });
    try {
      await this.answer(HELLO);
    } catch (error) {
      const hungUp = !this.connected;
      this.disconnect();
      if (hungUp) return false;
      throw error;
    }
    if (this.connected) this.watchSocket();
    return this.connected;
  }

  onChange(listener: (change: TerminalChange) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  screen(): Promise<Screen> {
    return this.ask({ type: "screen" });
  }

  text(lines: number): Promise<string> {
    return this.ask({ type: "text", lines: Math.min(lines, Number.MAX_SAFE_INTEGER) });
  }

  type(data: string, options: { id?: string; guard?: number } = {}): Promise<boolean> {
    return this.ask({ type: "type", data, id: options.id, guard: options.guard });
  }

  close(): Promise<void> {
    this.closing ??= this.endHost();
    return this.closing;
  }

  disconnect(): void {
    if (this.closing) return;
    this.released ||= this.connected;
    this.link.end();
    this.hungUp();
  }

  private async endHost(): Promise<void> {
    if (this.released) {
      const again = new HostConnection(this.socketPath);
      if (!(await dial(this.socketPath, again.link)) || !(await again.greet())) return;
      return again.state.hostPid === this.state.hostPid ? again.close() : again.disconnect();
    }
    const pid = this.state.hostPid;
    const started = await startTime(pid);
    // Only while the connection stands is that id sure to be the host's.
    if (!this.connected) return;
    const host = started ? [{ pid, started }] : [];
    this.link.send({ type: "close" });
    const timer = setTimeout(this.ended.resolve, ANSWER_TIMEOUT_MS);
    await this.ended.promise;
    clearTimeout(timer);
    if (this.connected) await endProcesses(await withDescendants(host));
    else await waitForExit(host, ANSWER_TIMEOUT_MS);
  }

  private ask<T>(question: Question): Promise<T> {
    this.link.send({ type: "ask", serial: ++this.lastSerial, question });
    return this.answer(this.lastSerial) as Promise<T>;
  }

  private async answer(serial: number): Promise<unknown> {
    if (!this.connected) throw gone();
    const answer = Promise.withResolvers<unknown>();
    this.waiting.set(serial, answer);
    const timer = setTimeout(() => answer.reject(unreachable(this.socketPath, "it is silent.")), ANSWER_TIMEOUT_MS);
    try {
      return await answer.promise;
    } finally {
      clearTimeout(timer);
      this.waiting.delete(serial);
    }
  }

  private message(message: FromHost): void {
    switch (message.type) {
      case "hello": {
        const fault = versionFault(message.version);
        this.state = message.state;
        return fault ? this.waiting.get(HELLO)?.reject(fault) : this.waiting.get(HELLO)?.resolve(null);
      }
      case "state":
        this.state = message.state;
        return this.emit("state");
      case "output":
        this.state = { ...this.state, lastOutputAt: message.at };
        return this.emit("screen");
      case "answer": {
        const { serial, value, error } = message;
        if (error) this.waiting.get(serial)?.reject(new Fault(error.status, error.code, error.message));
        else this.waiting.get(serial)?.resolve(value);
      }
    }
  }

  private hungUp(): void {
    if (!this.connected) return;
    this.connected = false;
    this.watcher?.close();
    for (const answer of this.waiting.values()) answer.reject(gone());
    this.ended.resolve();
    if (!this.closing && !this.released) this.emit("lost");
  }

  private emit(change: TerminalChange): void {
    for (const listener of Array.from(this.listeners)) {
      try {
        listener(change);
      } catch (error) {
        log.warn("A terminal's listener failed", error);
      }
    }
  }

  /** Tells the host when its socket file may have been deleted, upon which it ends itself. */
  private watchSocket(): void {
    const name = basename(this.socketPath);
    const check = (): void => this.link.send({ type: "check-socket" });
    try {
      this.watcher = watch(dirname(this.socketPath), { persistent: false }, (_, changed) => {
        if (changed === name) check();
      }).on("error", check);
    } catch (error) {
      // The host still looks for itself once this connection ends.
      if (existsSync(this.socketPath)) log.warn(`Cannot watch ${this.socketPath}`, error);
    }
    check();
  }
}

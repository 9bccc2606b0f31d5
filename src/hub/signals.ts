import { log } from "../base/log";

/** Says that something was committed, never what: a listener reads it from the database. */
export type Signal =
  | { kind: "mail"; workspaceId: string; repo: string /** Absent when it may concern anyone. */; agentId?: string }
  | { kind: "claims" | "presence"; workspaceId: string; repo: string }
  /** Signals may have been missed. */
  | { kind: "anything" };

export class Signals {
  private readonly listeners = new Set<(signal: Signal) => void>();

  /** `forward` carries this process's signals to the others that share the database. */
  constructor(private readonly forward?: (signal: Signal) => void) {}

  publish(signal: Signal): void {
    this.deliver(signal);
    this.forward?.(signal);
  }

  deliver(signal: Signal): void {
    for (const listener of this.listeners) {
      try {
        listener(signal);
      } catch (error) {
        log.warn("a listener of the hub failed", error);
      }
    }
  }

  /** Returns what ends the subscription. */
  subscribe(listener: (signal: Signal) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }
}

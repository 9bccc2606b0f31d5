import { log } from "./log";

/**
 * Every event on `/events`, by name. A feature adds its own:
 * `declare module "../base/events" { interface Events { "thing:changed": { id: string } } }`
 */
// oxlint-disable-next-line typescript/no-empty-object-type
export interface Events {}

export type Frame = { [Name in keyof Events]: { event: Name; data: Events[Name] } }[keyof Events];

export class EventBus {
  private readonly listeners = new Set<(frame: Frame) => void>();
  /** The events of other machines. Clients get them; nothing here acts on them. */
  private readonly onlookers = new Set<(frame: Frame) => void>();

  publish<Name extends keyof Events>(event: Name, data: Events[Name]): void {
    const frame = { event, data } as Frame;
    for (const listener of this.listeners) {
      try {
        listener(frame);
      } catch (error) {
        log.warn(`a listener for ${String(event)} failed`, error);
      }
    }
  }

  /** Returns what ends the subscription. */
  subscribe(listener: (frame: Frame) => void): () => void {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  relay(frame: Frame): void {
    for (const onlooker of this.onlookers) onlooker(frame);
  }

  /** For what passes events on to clients: this machine's, and the relayed ones. */
  subscribeForClients(listener: (frame: Frame) => void): () => void {
    const release = this.subscribe(listener);
    this.onlookers.add(listener);
    return () => {
      release();
      this.onlookers.delete(listener);
    };
  }

  on<Name extends keyof Events>(name: Name, listener: (data: Events[Name]) => void): () => void {
    return this.subscribe((frame: { event: unknown; data: unknown }) => {
      if (frame.event === name) listener(frame.data as Events[Name]);
    });
  }
}

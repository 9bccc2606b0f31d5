import { type Cell, cell } from "./cell";
import { epoch, onFrame } from "./connection";

/** Reads from its first subscriber on: after each reconnect, and after each of `events`. */
export function followed<T>(read: () => Promise<T>, events: string[]): Pick<Cell<T | undefined>, "get" | "subscribe"> {
  const value = cell<T | undefined>(undefined);
  let [started, newest] = [false, 0];
  async function refresh(): Promise<void> {
    const ticket = ++newest;
    const answer = await read().catch(() => undefined);
    if (ticket === newest) value.set(answer);
  }
  return {
    get: value.get,
    subscribe(listener) {
      if (!started) {
        started = true;
        epoch.subscribe(refresh);
        onFrame(({ event }) => events.includes(event) && void refresh());
        void refresh();
      }
      return value.subscribe(listener);
    },
  };
}

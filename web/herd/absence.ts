import { storedCell } from "../data/cell";

/** Shorter than a meeting, longer than reading a diff in another window. */
const AWAY_MS = 15 * 60_000;
/** Spares the storage a write for every move of the pointer. */
const PRECISION_MS = 10_000;

const lastSeen = storedCell("last-seen", 0);

/** When the last absence began and ended, until its summary is dismissed. */
export const absence = storedCell<{ from: number; to: number } | null>("absence", null);

/** Presence is judged by input, since a page left open overnight stays visible. Returns what stops watching. */
export function watchForAbsence(): () => void {
  function seen(): void {
    const [from, to] = [lastSeen.get(), Date.now()];
    if (document.hidden || to - from < PRECISION_MS) return;
    if (from > 0 && to - from > AWAY_MS) absence.set({ from, to });
    lastSeen.set(to);
  }
  const stopped = new AbortController();
  for (const name of ["pointermove", "pointerdown", "keydown", "visibilitychange"]) {
    document.addEventListener(name, seen, { signal: stopped.signal, passive: true, capture: true });
  }
  seen();
  return () => stopped.abort();
}

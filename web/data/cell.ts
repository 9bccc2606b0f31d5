import { useSyncExternalStore } from "react";

/** A value that lives outside React. */
export interface Cell<T> {
  get(): T;
  set(value: T): void;
  subscribe(listener: () => void): () => void;
}

export function cell<T>(initial: T): Cell<T> {
  let current = initial;
  const listeners = new Set<() => void>();
  return {
    get: () => current,
    set(value) {
      if (Object.is(value, current)) return;
      current = value;
      for (const listener of listeners) listener();
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useCell<T>(source: Pick<Cell<T>, "get" | "subscribe">): T {
  return useSyncExternalStore(source.subscribe, source.get);
}

const PREFIX = "shepherd:";
const stored = new Map<string, Cell<unknown>>();

/** The one cell of this name, kept in the browser and shared by its tabs. Setting `initial` again frees the entry. */
export function storedCell<T>(name: string, initial: T): Cell<T> {
  const key = PREFIX + name;
  const known = stored.get(key);
  if (known) return known as Cell<T>;
  const read = (): T => JSON.parse(localStorage.getItem(key) ?? "null") ?? initial;
  const inner = cell(read());
  window.addEventListener("storage", (event) => event.key === key && inner.set(read()));
  const made: Cell<T> = {
    ...inner,
    set(value) {
      inner.set(value);
      if (value === initial) localStorage.removeItem(key);
      else localStorage.setItem(key, JSON.stringify(value));
    },
  };
  stored.set(key, made);
  return made;
}

/** Like `useState`, for a preference that survives a reload. */
export function useStored<T>(name: string, initial: T): [T, (value: T) => void] {
  const source = storedCell(name, initial);
  return [useCell(source), source.set];
}

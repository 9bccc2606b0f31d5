// Types only: see classify.d.ts.
export {};

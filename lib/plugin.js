// Types only: see plugin.d.ts.
export {};

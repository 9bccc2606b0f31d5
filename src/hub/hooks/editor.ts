import { Fault } from "../../base/errors";

export const HOOK_NAME = "shepherd-inbox-hook";

/** Edits one kind of settings file. Text has line feeds only, and no byte order mark. */
export interface HookEditor {
  add(text: string, command: string): string;
  remove(text: string): string;
}

export type Table = Record<string, unknown>;

export const isTable = (value: unknown): value is Table =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** Whether this is a handler that runs the inbox hook, however it was installed. */
export const namesHook = (handler: unknown): boolean => isTable(handler) && String(handler.command).includes(HOOK_NAME);

export const oddShape = (problem: string): Fault => new Fault(409, "odd_settings", problem);

import { Fault } from "./errors";
import { stripControls } from "./text";

function write(level: string, message: string): void {
  console.error(`${new Date().toISOString()} ${level} ${stripControls(message)}`);
}

function describe(error: unknown): string {
  if (error instanceof Fault) return error.message;
  return error instanceof Error ? (error.stack ?? error.message) : String(error);
}

export const log = {
  info: (message: string): void => write("info", message),
  warn: (message: string, error?: unknown): void =>
    write("warn", error === undefined ? message : `${message}: ${describe(error)}`),
};

/** Lets work that nobody awaits run on, and logs its failure. */
export function inBackground(what: string, work: Promise<unknown>): void {
  work.catch((error) => log.warn(`${what} failed`, error));
}

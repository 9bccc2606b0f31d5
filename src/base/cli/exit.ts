import { Fault } from "../errors";

/** A bad flag or argument. */
export function usage(message: string): Fault {
  return new Fault(400, "usage", message);
}

/** The exit codes are stable: scripts branch on them. */
export function exitCodeOf(error: unknown): number {
  if (!(error instanceof Fault)) return 1;
  if (error.code === "usage") return 2;
  if (error.status === 401) return 3;
  if (error.code === "insufficient_scope") return 4;
  if (error.status === 404) return 5;
  if (error.code === "unreachable") return 7;
  return error.status >= 400 && error.status < 500 ? 6 : 8;
}

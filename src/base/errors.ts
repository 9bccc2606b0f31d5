interface FaultOptions {
  cause?: unknown;
  /** Further fields for the error's JSON body. */
  details?: Record<string, unknown>;
}

/**
 * A failure that the user can understand and act on. Its message names the cause and, where there is one, the cure.
 * `status` is the HTTP status, from which the CLI derives its exit code; callers branch on `code`, never on the message.
 */
export class Fault extends Error {
  readonly details: Record<string, unknown>;

  constructor(
    readonly status: number,
    readonly code: string,
    message: string,
    options: FaultOptions = {},
  ) {
    super(message, { cause: options.cause });
    this.details = options.details ?? {};
  }
}

/** The `code` of a Fault, or of a system or SQLite error. */
export function errorCode(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

export function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function diskFull(cause: unknown): Fault {
  const message = `The disk is full (${errorMessage(cause).trim()}). Free some space and try again.`;
  return new Fault(507, "disk_full", message, { cause });
}

export function toFault(error: unknown): Fault {
  if (error instanceof Fault) return error;
  if (["ENOSPC", "EDQUOT", "SQLITE_FULL"].includes(errorCode(error) ?? "")) return diskFull(error);
  return new Fault(500, "internal", errorMessage(error), { cause: error });
}

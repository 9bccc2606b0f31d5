import { Fault } from "../base/errors";
import type { ForgeFaultCode } from "./types";

const STATUSES: Record<ForgeFaultCode, number> = {
  forge_unknown: 422,
  forge_config: 422,
  forge_bad_reference: 400,
  // Not 401, which a client of our own API would take for the end of its login.
  forge_auth: 502,
  forge_rate_limited: 503,
  forge_unavailable: 503,
  forge_not_found: 404,
  forge_head_moved: 409,
  forge_refused: 409,
  forge_unsupported: 422,
  forge_bad_response: 502,
};

/** Takes no cause, because an HTTP library's error holds the request and so the token. */
export function forgeFault(code: ForgeFaultCode, message: string, details?: Record<string, unknown>): Fault {
  return new Fault(STATUSES[code], code, message, { details });
}

export function isForgeFault<Code extends ForgeFaultCode>(
  error: unknown,
  ...codes: Code[]
): error is Fault & { code: Code } {
  return error instanceof Fault && codes.some((code) => code === error.code);
}

/** When a rate limit ends; null for any other error. */
export function rateLimitEnd(error: unknown): number | null {
  return isForgeFault(error, "forge_rate_limited") ? Number(error.details.retryAt) : null;
}

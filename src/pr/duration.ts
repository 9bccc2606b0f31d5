const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600 };
const DURATION = /^(?:(\d+)|(\d+(?:\.\d+)?|\.\d+) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?))$/;
/** A year. Nothing is polled for longer. */
const MAX_SECONDS = 365 * 24 * 3600;

/** Seconds, or null for text that is no duration. A decimal needs a unit. */
export function parseDuration(text: string, bareUnit: "s" | "m"): number | null {
  const [, bare, amount = bare, unit = bareUnit] = DURATION.exec(text.trim().toLowerCase()) ?? [];
  const seconds = Math.round(Number(amount) * (UNIT_SECONDS[unit.charAt(0)] ?? 1) * 1000) / 1000;
  return seconds <= MAX_SECONDS ? seconds : null;
}

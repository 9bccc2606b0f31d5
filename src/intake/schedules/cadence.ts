// Days and times as people write them. The CLI and the HUD load this, so it has no imports.

export const DAY_NAMES = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
export const EVERY_DAY = 127;
export const MAX_TIMES = 12;

const SETS = new Map([
  ["daily", EVERY_DAY],
  ["weekdays", 31],
  ["weekends", 96],
]);

const short = (name: string): string => name.slice(0, 3).toLowerCase();

/** The mask of a list such as `mon,wed` or `weekdays,sat`. Null if a word is no day. */
export function parseDays(text: string): number | null {
  let mask = 0;
  for (const word of text
    .toLowerCase()
    .split(/[\s,]+/)
    .filter(Boolean)) {
    const index = DAY_NAMES.findIndex((name) => [short(name), name.toLowerCase()].includes(word));
    const days = index < 0 ? SETS.get(word) : 1 << index;
    if (!days) return null;
    mask |= days;
  }
  return mask || null;
}

/** `9:00` and `09:00` give `09:00`. Null for what is no time of day. */
export function parseTime(text: string): string | null {
  return /^([01]?\d|2[0-3]):[0-5]\d$/.test(text.trim()) ? text.trim().padStart(5, "0") : null;
}

export function cadenceText({ days, times }: { days: number; times: string[] }): string {
  const [set] = [...SETS].find(([, mask]) => mask === days) ?? [];
  const named = DAY_NAMES.filter((_, index) => days & (1 << index)).map(short);
  return `${set ?? named.join(", ")} at ${times.join(", ")}`;
}

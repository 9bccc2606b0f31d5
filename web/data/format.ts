import type { Session } from "../../src/herd/wire";

const compactNumber = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const dateAndTime = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const timeOfDay = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

/** 12400 is "12.4k". */
export function compact(count: number): string {
  return compactNumber.format(count).replace("K", "k");
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : many}`;
}

/** "now", "5m", "3h", "2d". */
export function age(elapsedMs: number): string {
  const minutes = Math.floor(elapsedMs / 60_000);
  if (minutes < 1) return "now";
  if (minutes < 60) return `${minutes}m`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / (24 * 60))}d`;
}

/** The time alone for a moment today, else with its date. */
export function moment(at: number): string {
  return (new Date(at).toDateString() === new Date().toDateString() ? timeOfDay : dateAndTime).format(at);
}

export function baseName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1) || path;
}

export function totalTokens({ input, output, cacheRead, cacheWrite }: NonNullable<Session["tokens"]>): number {
  return input + output + cacheRead + cacheWrite;
}

export function sessionPath({ desig }: Pick<Session, "desig">, tab?: string): string {
  return tab ? `/s/${desig}/${tab}` : `/s/${desig}`;
}

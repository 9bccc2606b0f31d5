import type { WindowName } from "./wire";

export const WINDOW_LABELS: Record<WindowName, string> = { session5h: "5-hour", week: "weekly" };

export const WINDOW_NAMES = Object.keys(WINDOW_LABELS) as WindowName[];

export const WINDOW_MS: Record<WindowName, number> = { session5h: 5 * 3600_000, week: 7 * 24 * 3600_000 };

// What usage puts on the wire. Times are epoch milliseconds.
import { z } from "zod";

const Window = z.object({
  pct: z.number(),
  resetAt: z.number().nullable().describe("Null once it has reset, until the agent's next request"),
});

const windows = { session5h: Window.nullable(), week: Window.nullable() };

export const ProviderLimits = z.object({
  provider: z.string(),
  ...windows,
  readAt: z.number().nullable().describe("When a figure last changed"),
});
export type ProviderLimits = z.infer<typeof ProviderLimits>;

export const Limits = z
  .object({ ...windows, providers: z.array(ProviderLimits) })
  .describe("The outer windows are those of the default agent. Null is unknown");
export type Limits = z.infer<typeof Limits>;

export const WindowName = z.enum(["session5h", "week"]);
export type WindowName = z.infer<typeof WindowName>;

export const Projection = z.object({
  provider: z.string(),
  window: WindowName,
  pctAtReset: z.number().describe("At the window's average pace so far"),
  spentAt: z.number().nullable().describe("When that pace reaches 100%, if before the reset"),
});
export type Projection = z.infer<typeof Projection>;

export const Reading = z.object({
  provider: z.string(),
  name: WindowName,
  pct: z.number(),
  resetAt: z.number(),
  at: z.number().describe("When the provider gave the figure"),
});
export type Reading = z.infer<typeof Reading>;

const Spent = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  total: z.number(),
});

export const TokenReport = z.object({
  total: Spent,
  days: z.array(Spent.extend({ day: z.string() })).describe("Every server-local day of the range, oldest first"),
  repos: z.array(Spent.extend({ repoPath: z.string() })),
  roles: z.array(Spent.extend({ role: z.string().describe("`task` for the sessions' own agents") })),
  sessions: z
    .array(Spent.extend({ sessionId: z.string(), desig: z.string(), name: z.string() }))
    .describe("The 50 that used most, each with the role runs that were made for it"),
});
export type TokenReport = z.infer<typeof TokenReport>;

declare module "../../base/events" {
  interface Events {
    "usage:limits": Limits;
  }
}

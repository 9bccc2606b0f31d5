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

export type WindowName = keyof typeof windows;

declare module "../../base/events" {
  interface Events {
    "usage:limits": Limits;
  }
}

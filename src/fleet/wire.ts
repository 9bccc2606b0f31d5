// What the fleet puts on the HTTP API. Times are epoch milliseconds.
import { z } from "zod";
import { Connection, Host, NewTask } from "../herd/wire";

export const Lease = z.object({ kind: z.enum(["drain", "train"]), project: z.string() });
export type Lease = z.infer<typeof Lease>;

export const Load = z.object({
  loadAverage: z.number(),
  usage: z.record(z.string(), z.number()).describe("By agent, the percentage used of its fullest window, if known"),
  leases: z.array(Lease),
});
export type Load = z.infer<typeof Load>;

export const Machine = Host.extend({
  local: z.boolean().describe("The machine that answers"),
  version: z.string(),
  connection: Connection,
  capabilities: z.array(z.string()),
  projects: z.array(z.string()).describe("Its checkouts, each by the host and path of its remote"),
  cores: z.number(),
  sessions: z.number(),
  working: z.number().describe("Agents at work, and tasks on their way to it"),
  ...Load.shape,
});
export type Machine = z.infer<typeof Machine>;

export const Broker = Connection.extend({ server: z.string(), problem: z.string().nullable() });
export type Broker = z.infer<typeof Broker>;

export const Machines = z.object({
  broker: Broker.nullable().describe("Null on a machine that works alone"),
  machines: z.array(Machine).describe("This one first"),
});
export type Machines = z.infer<typeof Machines>;

export const PlacementRequest = NewTask.pick({
  repoPath: true,
  target: true,
  requirements: true,
  agentProvider: true,
  sandboxProfile: true,
});

export const Placement = z.object({
  active: z.boolean().describe("Whether another machine has the project"),
  project: z.string().nullable().describe("Null for a repository with no remote"),
  machines: z
    .array(Machine.extend({ missing: z.array(z.string()) }))
    .describe("This one, then the others that have the project"),
  chosen: Host.nullable(),
  refusal: z.object({ code: z.string(), error: z.string() }).nullable(),
});
export type Placement = z.infer<typeof Placement>;

export const RemoteDispatch = z.object({
  id: z.string().describe("Its session will have the same id"),
  state: z.enum(["waiting", "refused"]),
  reason: z.string().nullable().describe("Why the machine refused it"),
  host: Host,
  repoPath: z.string(),
  prompt: z.string(),
  createdAt: z.number(),
});
export type RemoteDispatch = z.infer<typeof RemoteDispatch>;

declare module "../base/events" {
  interface Events {
    /** A machine or the broker came or went, or a machine's capabilities or projects changed. */
    "machines:changed": Record<string, never>;
    "remote-dispatches:changed": { count: number };
  }
}

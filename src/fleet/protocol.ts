// What machines tell each other through the broker.
import { z } from "zod";
import type { Frame } from "../base/events";
import { Host, NewTask, SandboxProfile, type Session, type Started } from "../herd/wire";
import { Automation } from "../herd/automation";
import { Load } from "./wire";

/** The key `<name>.profile` of the machines bucket. */
export const Profile = Host.extend({
  version: z.string(),
  cores: z.number().positive(),
  capabilities: z.array(z.string()),
  /** From the path of each checkout to its project. */
  projects: z.record(z.string(), z.string()),
});
export type Profile = z.infer<typeof Profile>;

/** A place in a machine's updates. `run` is new with each of its connections, and `count` starts again with it. */
const Position = z.object({ run: z.string(), count: z.number() });
export type Position = z.infer<typeof Position>;

/** The key `<name>.beat`. */
export const Beat = Load.extend({ ...Position.shape, everyMs: z.number(), left: z.boolean() });
export type Beat = z.infer<typeof Beat>;

/** By route, then by session id: what the routes of FACT_ROUTES answer. Null removes a value. */
export type Facts = Record<string, Record<string, unknown>>;

export interface Update extends Position {
  frames: Frame[];
  facts: Facts;
}

export interface Snapshot extends Position {
  profile: Profile;
  sessions: Session[];
  facts: Facts;
}

type Telling = (id: string, value: unknown) => { event: string; data: unknown } | null;

/** The routes that answer with a value for each session, and the event that tells a client of a new value. */
export const FACT_ROUTES: Record<string, Telling> = {
  "GET /api/holds": (id, hold) => ({ event: "session:hold", data: { id, hold } }),
  "GET /api/blocks": (id, block) => ({ event: "session:block", data: { id, block } }),
  "GET /api/questions": (id, question) => ({ event: "session:question", data: { id, asking: question !== null } }),
  "GET /api/git": (id, git) => ({ event: "session:git", data: { id, git } }),
  "GET /api/reviews": (id) => ({ event: "session:pr-detail", data: { id } }),
  "GET /api/plan-gates": (id) => ({ event: "session:plangate", data: { id } }),
  "GET /api/queues": (_, queue) => (queue ? { event: "queue:update", data: queue } : null),
  "GET /api/egress-drops": () => null,
};

/** A message of the task stream. */
export const Task = z.object({
  /** The id of its session. */
  id: z.uuid(),
  /** Names this one journey of the task, which a redirect ends. */
  ticket: z.string(),
  instanceId: z.string(),
  project: z.string(),
  request: NewTask,
  automation: Automation,
  variantGroup: z.string().optional(),
  /** The least that the sender allows. The receiver may add to it. */
  sandboxProfile: SandboxProfile,
});
export type Task = z.infer<typeof Task>;

export interface Refusal {
  code: string;
  message: string;
  details: Record<string, unknown>;
}

/** The claims bucket has one for each ticket. Whoever creates it decides whether the task runs on that machine. */
export type Claim =
  | { state: "withdrawn" }
  | { state: "taken" }
  | { state: "started"; started: Started }
  | { state: "refused"; refusal: Refusal };

// What the board and the CLI read and send. Times are ISO 8601.
import { z } from "zod";
import { MAX_BODY_LENGTH, text } from "./wire";

export interface BoardAgent {
  name: string;
  human: string;
  program: string;
  model: string | null;
  repo: string;
  branch: string;
  lastHeartbeatAt: string;
  presence: "live" | "offline";
}

export interface BoardTask {
  id: string;
  agentName: string;
  program: string;
  model: string | null;
  repo: string;
  intent: string;
  pathGlobs: string[];
  /** `dropped`: it ran out, or its agent went away, without being released. */
  status: "active" | "done" | "dropped";
  createdAt: string;
  endedAt: string | null;
}

/** Two active claims of different agents that share a path, by their ids. */
export type Overlap = [string, string];

export interface BoardMessage {
  id: number;
  fromAgentName: string;
  fromHuman: string;
  body: string;
  targetAgentName: string | null;
  repo: string;
  fromAdmin: boolean;
  toAdmin: boolean;
  targetMemberName: string | null;
  createdAt: string;
  /** How many of its recipients have not been handed it yet. */
  undelivered: number;
}

export interface Board {
  agents: BoardAgent[];
  tasks: BoardTask[];
  /** The first hundred. */
  overlaps: Overlap[];
  /** Newest first. */
  announcements: BoardMessage[];
  serverTime: string;
}

const Role = z.enum(["admin", "member"]);
export type Role = z.infer<typeof Role>;

export interface Workspace {
  id: string;
  slug: string;
  name: string;
  role: Role;
  isOwner: boolean;
  /** Set on the hub's default workspace, which cannot be deleted. */
  isDefault?: true;
}

export interface Member {
  accountId: string;
  displayName: string;
  githubLogin: string | null;
  email: string | null;
  avatarUrl: null;
  role: Role;
  isOwner: boolean;
}

export interface Token {
  id: string;
  name: string | null;
  /** The member whom it speaks for, if any. */
  accountId: string | null;
  lastUsedAt: string | null;
  createdAt: string;
  revokedAt: string | null;
}

const Name = text(0, 256).trim().min(1);

export const Say = z.object({
  body: text(1, MAX_BODY_LENGTH),
  targetAgentName: text(0, 256).nullish(),
  repo: text(0, 256).nullish(),
});
export const NewWorkspace = z.object({ name: Name });
export const NewMember = z.object({
  displayName: Name,
  githubLogin: Name.optional(),
  email: Name.optional(),
  role: Role.optional(),
  /** That of a member of another workspace, when this is the same person. */
  accountId: z.guid().optional(),
});
export const NewRole = z.object({ role: Role });
export const NewOwner = z.object({ accountId: Name });
export const NewToken = z.object({ name: Name.optional(), accountId: Name.optional() });

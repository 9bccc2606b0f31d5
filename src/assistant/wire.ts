import { z } from "zod";

export const Action = z.object({
  id: z.number(),
  at: z.number(),
  tool: z.string(),
  input: z.record(z.string(), z.unknown()),
  state: z.enum(["asking", "running", "done", "failed", "denied", "expired"]),
  error: z.string().nullable(),
});
export type Action = z.infer<typeof Action>;

export const ChatMessage = z.object({
  role: z.enum(["user", "assistant"]),
  text: z.string(),
  ts: z.number(),
  waiting: z.boolean().optional().describe("Stored, and not yet typed"),
  error: z.string().nullish().describe("Why it got no answer"),
});
export type ChatMessage = z.infer<typeof ChatMessage>;

export const Chat = z.object({
  working: z.boolean(),
  messages: z.array(ChatMessage),
  actions: z.array(Action).describe("Those of this conversation"),
});
export type Chat = z.infer<typeof Chat>;

export const BrowserStatus = z.object({
  enabled: z.boolean(),
  running: z.boolean(),
  sessions: z.array(z.object({ id: z.string(), desig: z.string(), connections: z.number(), revoked: z.boolean() })),
  logins: z.array(
    z.object({ id: z.string(), desig: z.string(), url: z.string(), reason: z.string(), targetId: z.string() }),
  ),
});
export type BrowserStatus = z.infer<typeof BrowserStatus>;

declare module "../base/events" {
  interface Events {
    "assistant:changed": { asking: number };
    "browser:changed": { repoPath: string };
  }
}

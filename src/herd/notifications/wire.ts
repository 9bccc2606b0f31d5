import { z } from "zod";
import { isLoopback } from "../../base/loopback";

export const Category = z.enum(["agent", "reviews", "ci"]);
export type Category = z.infer<typeof Category>;

/** What the service worker receives. */
export interface PushPayload {
  title: string;
  body: string;
  sessionId: string | null;
  kind: string;
  /** A notification replaces an earlier one with the same tag. */
  tag: string;
  /** The address in the HUD that it opens. */
  path: string;
}

const isPushService = (text: string): boolean => {
  const url = URL.parse(text);
  return url?.protocol === "https:" || (url?.protocol === "http:" && isLoopback(url.hostname));
};

const key = (bytes: number) =>
  z
    .string()
    .max(200)
    .refine((text) => Buffer.from(text, "base64url").length === bytes, `must be ${bytes} bytes in base64url`);

export const NewSubscription = z.object({
  endpoint: z.string().max(2048).refine(isPushService, "must be the https address of a push service"),
  keys: z.object({ p256dh: key(65), auth: key(16) }),
  label: z.string().trim().min(1).max(100).default("A device"),
  categories: z.array(Category).max(10).default(Category.options),
});
export type NewSubscription = z.infer<typeof NewSubscription>;

export const Subscription = z.object({
  id: z.string(),
  endpoint: z.string(),
  label: z.string(),
  categories: z.array(Category),
  createdAt: z.number(),
});
export type Subscription = z.infer<typeof Subscription>;

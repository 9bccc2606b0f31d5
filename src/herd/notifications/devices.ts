// The browsers that have subscribed, and one Web Push message to one of them.
import type { Context } from "../../base/context";
import { errorMessage, Fault } from "../../base/errors";
import { isLoopback } from "../../base/loopback";
import { stripControls, truncate } from "../../base/text";
import type { SubscriptionRow } from "./tables";
import type { NewSubscription, PushPayload, Subscription } from "./wire";

const TIMEOUT_MS = 10_000;
/** A phone that is off for a night still hears of it. */
const TIME_TO_LIVE_SECONDS = 12 * 3600;
/** Apple refuses a subject on localhost, so a HUD with no public name gives this one. */
const NAMELESS_SUBJECT = "mailto:shepherd@example.com";

export const SUBSCRIPTION_GONE = "subscription_gone";

export function describeDevice({ id, endpoint, label, categories, createdAt }: SubscriptionRow): Subscription {
  return { id, endpoint, label, categories: JSON.parse(categories), createdAt };
}

export class Devices {
  constructor(private readonly context: Pick<Context, "db" | "clock">) {}

  /** Makes the server's key pair, unless it has one. */
  async prepare(): Promise<void> {
    const { db } = this.context;
    if (await db.selectFrom("push_keys").selectAll().executeTakeFirst()) return;
    const { generateVAPIDKeys } = await import("web-push");
    await db.insertInto("push_keys").values(generateVAPIDKeys()).execute();
  }

  keys(): Promise<{ publicKey: string; privateKey: string }> {
    return this.context.db.selectFrom("push_keys").selectAll().executeTakeFirstOrThrow();
  }

  list(): Promise<SubscriptionRow[]> {
    return this.context.db.selectFrom("push_subscriptions").selectAll().orderBy("createdAt").execute();
  }

  /** Subscribing again changes the device's choices. `origin` is where its browser reaches the HUD. */
  subscribe({ endpoint, keys, label, categories }: NewSubscription, origin: string | null): Promise<SubscriptionRow> {
    const site = URL.parse(origin ?? "");
    const subject = site?.protocol === "https:" && !isLoopback(site.hostname) ? site.origin : NAMELESS_SUBJECT;
    const choices = { ...keys, label, categories: JSON.stringify(categories), subject };
    return this.context.db
      .insertInto("push_subscriptions")
      .values({ id: crypto.randomUUID(), endpoint, createdAt: this.context.clock.now(), ...choices })
      .onConflict((conflict) => conflict.column("endpoint").doUpdateSet(choices))
      .returningAll()
      .executeTakeFirstOrThrow();
  }

  async remove(id: string): Promise<void> {
    await this.context.db.deleteFrom("push_subscriptions").where("id", "=", id).execute();
  }

  /** Resolves once the device's push service has taken the message. A subscription that has ended is dropped. */
  async push({ id, endpoint, p256dh, auth, subject, label }: SubscriptionRow, payload: PushPayload): Promise<void> {
    const { generateRequestDetails } = await import("web-push");
    const { headers, body } = generateRequestDetails({ endpoint, keys: { p256dh, auth } }, JSON.stringify(payload), {
      vapidDetails: { subject, ...(await this.keys()) },
      TTL: TIME_TO_LIVE_SECONDS,
      urgency: "high",
    });
    const failure = (why: string, cause?: unknown): Fault =>
      new Fault(502, "push_failed", `The push service of ${label} (${new URL(endpoint).host}) ${why}`, { cause });
    const response = await fetch(endpoint, {
      method: "POST",
      headers,
      body: new Uint8Array(body),
      redirect: "manual",
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch((cause: unknown) => {
      throw failure(`cannot be reached: ${errorMessage(cause)}`, cause);
    });
    if (response.ok) return;
    if (response.status !== 404 && response.status !== 410) {
      throw failure(`answered ${response.status}. ${truncate(stripControls(await response.text()), 200)}`.trim());
    }
    await this.remove(id);
    throw new Fault(410, SUBSCRIPTION_GONE, `The subscription of ${label} has ended. Turn notifications on again.`);
  }
}

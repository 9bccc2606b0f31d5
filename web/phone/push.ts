// This browser's side of Web Push.
import type { Category } from "../../src/herd/notifications/wire";
import { api } from "../data/api";

const BROWSERS = { Edg: "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = { iPhone: "iPhone", iPad: "iPad", Android: "Android", Mac: "Mac", Windows: "Windows", Linux: "Linux" };

const inUserAgent = (names: Record<string, string>): string | undefined =>
  Object.entries(names).find(([mark]) => navigator.userAgent.includes(mark))?.[1];

/** Why this browser cannot subscribe, with the cure. */
export function obstacle(): string | null {
  if (!isSecureContext) return "Browsers allow notifications only over HTTPS. Open Shepherd at an https address.";
  if (!("PushManager" in window && "serviceWorker" in navigator)) {
    return "This browser has no Web Push. On an iPhone or iPad, add Shepherd to the Home Screen and open it from there.";
  }
  return Notification.permission === "denied"
    ? "Notifications are blocked in the browser's settings for this site."
    : null;
}

export async function browserSubscription(): Promise<PushSubscription | null> {
  const registration = await navigator.serviceWorker?.getRegistration();
  return (await registration?.pushManager?.getSubscription()) ?? null;
}

export async function subscribeBrowser(publicKey: string): Promise<PushSubscription> {
  // Safari asks only if this comes straight from the tap.
  if ((await Notification.requestPermission()) !== "granted") throw new Error("Notifications were not allowed.");
  await navigator.serviceWorker.register("/sw.js");
  const { pushManager } = await navigator.serviceWorker.ready;
  // One that the server does not know has ended, or was made with another key.
  await (await pushManager.getSubscription())?.unsubscribe();
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey });
}

export function saveSubscription(subscription: PushSubscription, categories?: Category[]): Promise<unknown> {
  const { p256dh = "", auth = "" } = subscription.toJSON().keys ?? {};
  const label = [inUserAgent(BROWSERS) ?? "A browser", inUserAgent(SYSTEMS)].filter(Boolean).join(" on ");
  const body = { endpoint: subscription.endpoint, keys: { p256dh, auth }, label, categories };
  return api.call("POST /api/push/subscriptions", { body });
}

// Shows pushed notifications. It caches nothing, so the HUD never starts from old code or old data.
import type { PushPayload } from "../../src/herd/notifications/wire";

// The compiler cannot load a worker's types beside the page's, so these are the few that are used.
interface WorkerEvents {
  install: object;
  push: { data: { json(): PushPayload } | null };
  notificationclick: { notification: Notification };
  fetch: { request: Request; respondWith(response: Promise<Response>): void };
}

declare const self: {
  registration: ServiceWorkerRegistration;
  skipWaiting(): Promise<void>;
  clients: {
    matchAll(options: object): Promise<{ focus(): Promise<unknown>; postMessage(message: unknown): void }[]>;
    openWindow(url: string): Promise<unknown>;
  };
  addEventListener<Name extends keyof WorkerEvents>(
    name: Name,
    listener: (event: WorkerEvents[Name] & { waitUntil(work: Promise<unknown>): void }) => void,
  ): void;
};

const UNREACHABLE_PAGE = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Shepherd</title>
<meta name="viewport" content="width=device-width"><meta name="color-scheme" content="light dark">
<meta http-equiv="refresh" content="5">
<main style="font: 16px/1.5 system-ui; max-width: 24em; margin: 30vh auto; padding: 0 1em; text-align: center">
<h1 style="font-size: 1.1em">Shepherd cannot be reached</h1>
<p>Check the connection, and that the server runs. This page tries again by itself.</p></main></html>`;

self.addEventListener("install", () => void self.skipWaiting());

self.addEventListener("fetch", (event) => {
  if (event.request.mode !== "navigate" || new URL(event.request.url).pathname.startsWith("/api/")) return;
  const headers = { "content-type": "text/html; charset=utf-8" };
  event.respondWith(fetch(event.request).catch(() => new Response(UNREACHABLE_PAGE, { status: 503, headers })));
});

self.addEventListener("push", (event) => {
  if (!event.data) return;
  const { title, body, tag, path } = event.data.json();
  // Without `renotify`, one that replaces an earlier one would arrive in silence.
  const options = { body, tag, renotify: true, icon: "/icon-192.png", badge: "/badge.png", data: { path } };
  event.waitUntil(self.registration.showNotification(title, options));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  event.waitUntil(show(event.notification.data.path));
});

async function show(path: string): Promise<unknown> {
  const [open] = await self.clients.matchAll({ type: "window", includeUncontrolled: true });
  if (!open) return self.clients.openWindow(path);
  open.postMessage({ path });
  return open.focus();
}

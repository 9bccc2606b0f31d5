import { z } from "zod";
import { Fault } from "../../base/errors";
import { route } from "../../base/routes";
import { Ok } from "../wire";
import { type Devices, describeDevice } from "./devices";
import { NewSubscription, Subscription } from "./wire";

const ok = { ok: true } as const;

export function notificationRoutes(devices: Devices) {
  return {
    "GET /api/push": route({
      summary: "The key to subscribe to Web Push with, and the devices that have",
      scope: "full",
      response: z.object({ publicKey: z.string(), subscriptions: z.array(Subscription) }),
      handle: async () => ({
        publicKey: (await devices.keys()).publicKey,
        subscriptions: (await devices.list()).map(describeDevice),
      }),
    }),
    "POST /api/push/subscriptions": route({
      summary: "Subscribe a device, or change what it is sent",
      scope: "full",
      body: NewSubscription,
      response: Subscription,
      handle: async ({ body, request }) => describeDevice(await devices.subscribe(body, request.headers.get("origin"))),
    }),
    "DELETE /api/push/subscriptions/:id": route({
      summary: "Stop sending to a device",
      scope: "full",
      response: Ok,
      handle: ({ params }) => devices.remove(params.id).then(() => ok),
    }),
    "POST /api/push/subscriptions/:id/test": route({
      summary: "Send a device a test notification, whoever is present",
      scope: "full",
      response: Ok,
      async handle({ params }) {
        const device = (await devices.list()).find(({ id }) => id === params.id);
        if (!device) throw new Fault(404, "subscription_not_found", "That device is not subscribed.");
        const message = { title: "Shepherd", body: "Notifications reach this device.", path: "/" };
        await devices.push(device, { ...message, sessionId: null, kind: "test", tag: "test" });
        return ok;
      },
    }),
  };
}

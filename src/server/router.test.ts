import { afterAll, expect, test } from "bun:test";
import { connect } from "node:net";
import { z } from "zod";
import { fakeClock } from "../../test/support/clock";
import { collectEvents } from "../../test/support/server";
import { until } from "../../test/support/until";
import { Fault } from "../base/errors";
import { EventBus } from "../base/events";
import { Presence } from "../base/presence";
import { eventsSocket } from "./events-socket";
import { listen } from "./listen";
import { openApiDocument } from "./openapi";
import { originGuard } from "./origin";
import { createRouter } from "./router";
import { Sockets } from "./sockets";

const clock = fakeClock();
const events = new EventBus();
const presence = new Presence(clock);
const plain = (extra) => ({ summary: "", scope: "full", handle: ({ params }) => ({ ...params }), ...extra });
const size = async ({ request }) => (await request.bytes()).length;

const routes = {
  "GET /api/things/:id": plain({ query: z.object({ limit: z.coerce.number().max(9).optional() }) }),
  "GET /api/things/done": plain({ handle: () => "static" }),
  "POST /api/things": plain({
    status: 201,
    body: z.strictObject({ n: z.number().default(1) }),
    handle: ({ body }) => body,
  }),
  "POST /api/clash": plain({
    handle: () => Promise.reject(new Fault(409, "clash", "Taken.", { details: { id: "x" } })),
  }),
  "POST /api/raw": plain({ handle: size }),
  "POST /api/uploads": plain({ handle: size }),
  ...Object.fromEntries(
    ["any", "self", "parent", "family"].map((agents) => [`GET /api/${agents}/:id`, plain({ agents })]),
  ),
};

function start(listener, identify) {
  const listening = listen("127.0.0.1", 0, "PORT", new Sockets(clock));
  const router = createRouter({
    listener,
    routes,
    identify,
    sockets: { "/events": eventsSocket({ events, presence }, (_, frame) => frame) },
    mounts: { "/hub": (_, caller) => Response.json(caller.kind) },
    sessionKeys: {
      isConfined: () => false,
      isJob: () => false,
      descendsFrom: (id, ancestor) => id === "child" && ancestor === "me",
    },
    guardOrigin: originGuard([]),
  });
  afterAll(() => listening.stop());
  listening.answerWith(router);
  return listening;
}

const main = start("main", ({ headers }) => ({
  caller: { kind: "operator", scope: "full", via: "token" },
  expiresAt: Number(headers.get("expires-at")),
}));
const ingress = start("ingress", () => ({ caller: { kind: "session", sessionId: "me" } }));

async function ask(path, body, type = "application/json") {
  const init = body === undefined ? {} : { method: "POST", body, headers: { "content-type": type } };
  const response = await fetch(main.url + path, init);
  return [response.status, await response.json()];
}

const refusal = (status, words) => [status, expect.objectContaining({ error: expect.stringContaining(words) })];

test("routes, mounts and faults", async () => {
  expect(await ask("/api/things/done")).toEqual([200, "static"]);
  expect(await ask("/api/things/a%2Fb")).toEqual([200, { id: "a/b" }]);
  expect(await ask("/api/things", "")).toEqual([201, { n: 1 }]);
  expect(await ask("/api/clash", "")).toEqual([409, { error: "Taken.", code: "clash", id: "x" }]);
  expect([await ask("/hub"), await ask("/hub/a/b", "")]).toEqual(Array(2).fill([200, "operator"]));
  expect(await ask("/hubbub")).toEqual(refusal(404, "no route"));
  expect(await ask("/events")).toEqual(refusal(426, "WebSocket"));
});

test("bad input names its cause", async () => {
  expect(await ask("/api/things/a?limit=10")).toEqual(refusal(400, "limit"));
  expect(await ask("/api/things", '{"m":1}')).toEqual(refusal(400, '"m"'));
  expect(await ask("/api/things", "{")).toEqual(refusal(400, "not valid JSON"));
  expect(await ask("/api/things", "{}", "text/plain")).toEqual(refusal(415, "application/json"));
});

test("a body past the limit is refused, with or without a length, but for an upload", async () => {
  const large = new Uint8Array(16 * 2 ** 20 + 1);
  const chunked = (bytes) => new Blob([bytes]).stream().pipeThrough(new TransformStream());
  expect(await ask("/api/raw", large)).toEqual(refusal(413, "16 MiB"));
  expect(await ask("/api/raw", chunked(large))).toEqual(refusal(413, "16 MiB"));
  expect(await ask("/api/raw", chunked("small"))).toEqual([200, 5]);
  expect(await ask("/api/uploads", large)).toEqual([200, large.length]);
});

test.each([
  ["any", [200, 200, 200]],
  ["self", [200, 403, 403]],
  ["parent", [403, 200, 403]],
  ["family", [200, 200, 403]],
  ["things", [403, 403, 403]],
])("a session reaches /api/%s for itself, its child and another with %j", async (path, statuses) => {
  const answers = await Promise.all(["me", "child", "other"].map((id) => fetch(`${ingress.url}/api/${path}/${id}`)));
  expect(answers.map((answer) => answer.status)).toEqual(statuses);
});

test("a request waits for the start", async () => {
  const listener = listen("127.0.0.1", 0, "PORT", new Sockets(clock));
  const early = fetch(listener.url);
  await ask("/api/things/done");
  listener.answerWith(() => new Response("ready"));
  expect(await (await early).text()).toBe("ready");
  listener.stop();
});

test("presence lapses, and ends with its socket", async () => {
  using client = await collectEvents(main.url, {});
  const report = async () => {
    client.socket.send("not JSON");
    client.socket.send(JSON.stringify({ type: "presence", active: true }));
    await until("someone is active", () => presence.anyoneActive());
  };
  await report();
  clock.advance(45_000);
  expect(presence.anyoneActive()).toBe(false);
  await report();
  client.close();
  await until("nobody is active", () => !presence.anyoneActive());
});

test("a socket closes when its token expires", async () => {
  const client = await collectEvents(main.url, { "expires-at": `${clock.now() + 1000}` });
  clock.advance(1000);
  expect(await client.closed).toBe(1008);
});

test("a client that stops reading is closed, and the others miss nothing", async () => {
  using reader = await collectEvents(main.url, {});
  const stalled = connect(main.port, "127.0.0.1");
  const upgrade = "Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13";
  stalled.write(
    `GET /events HTTP/1.1\r\nHost: localhost\r\n${upgrade}\r\nSec-WebSocket-Key: ${btoa("sixteen bytes...")}\r\n\r\n`,
  );
  await new Promise((resolve) => stalled.once("data", () => resolve(stalled.pause())));
  const [count, text] = [40, "x".repeat(2 ** 20)];
  for (let n = 0; n < count; n++) {
    events.publish("big", { n, text });
    await reader.next((frame) => frame.data.n === n);
  }
  let received = 0;
  await new Promise((resolve) =>
    stalled
      .on("data", (data) => (received += data.length))
      .on("close", resolve)
      .resume(),
  );
  expect(received).toBeLessThan(count * text.length);
});

test("OpenAPI has each route's parameters, body and status", () => {
  const { openapi, paths } = openApiDocument(routes, {});
  expect(openapi).toBe("3.1.0");
  expect(paths["/api/things/{id}"].get.parameters).toMatchObject([
    { name: "id", in: "path", required: true },
    { name: "limit", in: "query", required: false, schema: { maximum: 9 } },
  ]);
  expect(paths["/api/things"].post).toMatchObject({
    requestBody: { content: { "application/json": { schema: { additionalProperties: false } } } },
    responses: { 201: {} },
  });
});

// Generated from the route table, through the OpenAPI document, so a new route is covered as soon as it exists.
import { afterAll, expect, test } from "bun:test";
import { startServer } from "../support/server";

const server = await startServer();
afterAll(() => server.stop());

const { paths } = await server.api.call("GET /api/openapi.json");
const routes = Object.entries(paths).flatMap(([path, item]) =>
  Object.entries(item).map(([method, operation]) => ({
    name: `${method.toUpperCase()} ${path}`,
    method: method.toUpperCase(),
    path: path.replace(/\{\w+\}/g, "nothing"),
    scope: operation["x-scope"],
    isSocket: operation["x-websocket"] === true,
  })),
);

const UPGRADE = {
  connection: "Upgrade",
  upgrade: "websocket",
  "sec-websocket-version": "13",
  "sec-websocket-key": btoa("sixteen bytes..."),
};

async function answers(selected, headers, url = server.url) {
  expect(selected.length).toBeGreaterThan(0);
  const results = {};
  for (const { name, method, path, isSocket } of selected) {
    const response = await fetch(url + path, { method, headers: { ...(isSocket && UPGRADE), ...headers } });
    results[name] = { status: response.status, ...(await response.json()) };
  }
  return results;
}

const all = (selected, answer) => Object.fromEntries(selected.map(({ name }) => [name, answer]));
const guarded = routes.filter((route) => route.scope !== "public");
const writes = routes.filter((route) => route.method !== "GET" || route.isSocket);

test("only health, login and the signed webhook are public", () => {
  expect(routes.filter((route) => route.scope === "public").map((route) => route.name)).toEqual([
    "GET /api/health",
    "GET /api/login",
    "POST /api/login",
    "POST /api/webhooks/forge",
  ]);
});

test.each([
  ["no credential", {}],
  ["an unknown token", { authorization: "Bearer shp_unknown" }],
  ["an unsigned cookie", { cookie: `shepherd_session=a.${Date.now()}.b` }],
  ["a session key", { "x-shepherd-ingress-key": "key" }],
])("every other route refuses %s", async (_, headers) => {
  expect(await answers(guarded, headers)).toEqual(all(guarded, { status: 401, error: "unauthorized" }));
});

test.each([
  ["read", ["read"]],
  ["submit", ["read", "submit"]],
  ["coordinate", ["coordinate"]],
])("a %s token is refused beyond its scope", async (scope, reach) => {
  const { token } = await server.api.call("POST /api/access-tokens", { body: { name: scope, scope } });
  const beyond = guarded.filter((route) => !reach.includes(route.scope));
  expect(await answers(beyond, { authorization: `Bearer ${token}` })).toEqual(
    all(beyond, { status: 403, error: "insufficient_scope" }),
  );
});

test.each([
  ["origin", "https://elsewhere.example", "forbidden_origin"],
  ["origin", "null", "forbidden_origin"],
  ["host", "elsewhere.example", "forbidden_host"],
])("every write and socket refuses the %s %s", async (header, value, code) => {
  expect(await answers(writes, { authorization: `Bearer ${server.token}`, [header]: value })).toMatchObject(
    all(writes, { status: 403, code }),
  );
});

test("a page on another port of the same host cannot use the cookie", async () => {
  const login = await server.api.raw("POST /api/login", { body: { password: server.password } });
  const cookie = login.headers.get("set-cookie").split(";")[0];
  expect(await answers(writes, { cookie, origin: "http://127.0.0.1:5173" })).toMatchObject(
    all(writes, { status: 403, code: "forbidden_origin" }),
  );
  expect(
    (await fetch(`${server.url}/api/ping`, { method: "POST", headers: { cookie, origin: server.url } })).status,
  ).toBe(200);
});

test("the ingress takes no operator's token, and serves only health without a key", async () => {
  const closed = routes.filter((route) => route.name !== "GET /api/health");
  expect(await answers(closed, { authorization: `Bearer ${server.token}` }, server.ingressUrl)).toEqual(
    all(closed, { status: 401, error: "unauthorized" }),
  );
  expect((await fetch(`${server.ingressUrl}/api/health`)).status).toBe(200);
});

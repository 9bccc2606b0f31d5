import { afterAll, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { collectEvents, startServer } from "../support/server";

const server = await startServer();
afterAll(() => server.stop());

const POLICY_VIOLATION = 1008;

async function logIn(password = server.password, headers = {}) {
  const response = await server.api.raw("POST /api/login", { body: { password }, headers });
  const header = response.headers.get("set-cookie");
  return { header, cookie: header.split(";")[0] };
}

const status = async (cookie, path = "/api/me", method = "GET") =>
  (await fetch(server.url + path, { method, headers: { cookie } })).status;

test("the cookie is private, secure over HTTPS, and ends with its sockets at logout, for good", async () => {
  const [first, second] = [await logIn(), await logIn(server.password, { "x-forwarded-proto": "https" })];
  expect(first.header).toMatch(/^shepherd_session=.*Max-Age=604800.*HttpOnly.*SameSite=Strict/);
  expect([first.header.includes("Secure"), second.header.includes("Secure")]).toEqual([false, true]);
  const events = await collectEvents(server.url, { cookie: first.cookie, origin: server.url });
  expect(await status(first.cookie, "/api/logout", "POST")).toBe(200);
  expect(await events.closed).toBe(POLICY_VIOLATION);

  await server.kill9();
  await server.restart();
  expect([await status(first.cookie), await status(second.cookie)]).toEqual([401, 200]);
  await server.restart({ SHEPHERD_COOKIE_SECRET: "rotated" });
  expect(await status(second.cookie)).toBe(401);
});

test("a token is stored as a hash, cannot mint, and loses its sockets when it revokes itself", async () => {
  const mint = (api, scope) => api.call("POST /api/access-tokens", { body: { name: "ci", scope, expiresInDays: 30 } });
  const [read, full] = [await mint(server.api, "read"), await mint(server.api, "full")];
  expect(read.token).toStartWith("shp_");
  expect(read.entry.expiresAt - read.entry.createdAt).toBe(30 * 24 * 3600_000);
  for (const file of ["shepherd.db", "shepherd.db-wal"]) {
    expect(readFileSync(`${server.stateDir}/${file}`).includes(read.token)).toBe(false);
  }
  const revoke = (token, id) => server.apiWith(token).call("DELETE /api/access-tokens/:id", { params: { id } });
  await expect(mint(server.apiWith(full.token), "read")).rejects.toMatchObject({ code: "insufficient_scope" });
  await expect(revoke(full.token, read.entry.id)).rejects.toMatchObject({ code: "insufficient_scope" });

  const events = await collectEvents(server.url, { authorization: `Bearer ${read.token}` });
  expect((await server.api.call("GET /api/access-tokens")).tokens[1]).toEqual({
    ...read.entry,
    lastUsedAt: expect.any(Number),
  });
  await revoke(read.token, read.entry.id);
  expect(await events.closed).toBe(POLICY_VIOLATION);
  await expect(server.apiWith(read.token).call("GET /api/me")).rejects.toMatchObject({ status: 401 });
});

test("a new password from the CLI ends every login", async () => {
  const { cookie } = await logIn();
  const { password } = (await server.cli(["password"])).json;
  expect(await status(cookie)).toBe(401);
  await expect(logIn()).rejects.toMatchObject({ status: 401 });
  expect(await status((await logIn(password)).cookie)).toBe(200);
  expect((await server.cli(["password", "-"], { stdin: "my own words\n" })).json).toEqual({ ok: true });
  expect(await status((await logIn("my own words")).cookie)).toBe(200);
});

test("wrong passwords are limited, also when sent at once", async () => {
  const statuses = await Promise.all(Array.from({ length: 12 }, () => logIn("wrong").catch((error) => error.status)));
  expect(statuses.sort()).toEqual([...Array(10).fill(401), 429, 429]);
});

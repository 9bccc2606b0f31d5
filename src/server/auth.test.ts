import { expect, test } from "bun:test";
import { fakeClock } from "../../test/support/clock";
import { migrate, openSqlite } from "../base/database";
import { Auth } from "./auth";
import { LoginLimit } from "./login-limit";
import { loginMigrations } from "./logins";
import { tokenMigrations } from "./tokens";

const DAY_MS = 24 * 3600_000;

async function setUp() {
  const [db, clock] = [openSqlite(":memory:"), fakeClock()];
  await migrate(db, [...loginMigrations, ...tokenMigrations]);
  const auth = await Auth.load({ db, clock, settings: { get: () => null } }, "local");
  return { auth, clock, identify: (headers) => auth.identify(new Request("http://localhost", { headers })) };
}

test("a cookie lasts seven days from its last renewal", async () => {
  const { auth, clock, identify } = await setUp();
  const cookie = `shepherd_session=${auth.logins.issue()}`;
  expect(identify({ cookie })).toMatchObject({ caller: { via: "cookie" }, renewal: undefined });
  clock.advance(6 * DAY_MS);
  const renewed = identify({ cookie }).renewal.split(";")[0];
  clock.advance(2 * DAY_MS);
  expect([identify({ cookie }).caller.kind, identify({ cookie: renewed }).caller.kind]).toEqual([
    "anonymous",
    "operator",
  ]);
});

test("a token ends when it expires", async () => {
  const { auth, clock, identify } = await setUp();
  const authorization = `Bearer ${(await auth.tokens.mint("ci", "read", 30)).token}`;
  clock.advance(30 * DAY_MS - 1);
  expect(identify({ authorization }).caller).toMatchObject({ scope: "read" });
  clock.advance(1);
  expect(identify({ authorization }).caller.kind).toBe("anonymous");
});

test("the login limit is per address, and lifts with time", () => {
  const clock = fakeClock();
  const limit = new LoginLimit(clock);
  for (let attempt = 0; attempt < 10; attempt++) limit.attempt("a");
  expect(() => limit.attempt("a")).toThrow("Try again in 300 s");
  expect(() => limit.attempt("b")).not.toThrow();
  clock.advance(300_000);
  expect(() => limit.attempt("a")).not.toThrow();
});

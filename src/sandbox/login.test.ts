import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../test/support/scratch";
import { syncLogin } from "./login";

function sharing() {
  const folder = scratch();
  const [original, copy, agreed] = ["user.json", "home/copy.json", "agreed"].map((name) => join(folder.dir, name));
  const login = { original, copy, agreed, keys: ["oauth"] };
  const change = (path: string, value: unknown) => {
    writeFileSync(path, JSON.stringify(value));
    syncLogin(login);
  };
  change(original, { oauth: { token: "1" }, other: "secret" });
  return { ...folder, ...login, change, sync: () => syncLogin(login) };
}
const read = (path: string) => JSON.parse(readFileSync(path, "utf8"));

test("only the login is shared, and a refresh on either side reaches the other", () => {
  using login = sharing();
  expect(read(login.copy)).toEqual({ oauth: { token: "1" } });
  login.change(login.copy, { oauth: { token: "2" }, other: "planted" });
  expect(read(login.original)).toEqual({ oauth: { token: "2" }, other: "secret" });
  login.change(login.original, { oauth: { token: "3" } });
  expect(read(login.copy).oauth).toEqual({ token: "3" });
});

test("a logout inside leaves the user logged in, and the user's own ends the copy", () => {
  using login = sharing();
  for (const loggedOut of [{}, { oauth: { token: "" } }, { oauth: null }]) login.change(login.copy, loggedOut);
  rmSync(login.copy);
  login.sync();
  expect([read(login.original).oauth, read(login.copy).oauth]).toEqual([{ token: "1" }, { token: "1" }]);
  rmSync(login.original);
  login.sync();
  expect(existsSync(login.copy)).toBe(false);
});

test("a link in the copy's place is neither read nor written through", () => {
  using login = sharing();
  const target = join(login.dir, "elsewhere.json");
  writeFileSync(target, '{"oauth":{"token":"other"}}');
  rmSync(login.copy);
  symlinkSync(target, login.copy);
  login.sync();
  expect([login.original, login.copy, target].map((path) => read(path).oauth.token)).toEqual(["1", "1", "other"]);
});

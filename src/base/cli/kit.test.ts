import { expect, test } from "bun:test";
import { join } from "node:path";
import { scratch, writeFiles } from "../../../test/support/scratch";
import { parseDuration } from "./arguments";
import { table } from "./output";
import { portOwner } from "./port-owner";
import { findSetting, settingValue } from "./settings";
import { findTarget } from "./target";

const LOCAL = "http://127.0.0.1:7400";
const REMOTE = "https://box.example";
const PROFILES = `[profiles.remote]\nurl = "${REMOTE}/"\ntoken = "remote"\n[profiles.here]\ntoken = "here"`;
const SESSION = { SHEPHERD_SESSION_ID: "s", SHEPHERD_AGENT_API_URL: "http://127.0.0.1:7401" };

async function target(flags, env = {}, { config = PROFILES, asOwner = false } = {}) {
  using home = scratch();
  writeFiles(home.dir, {
    ".config/shepherd/config.toml": config,
    ".shepherd/local-token.json": JSON.stringify({ url: LOCAL, token: "local" }),
    key: "X-Shepherd-Ingress-Key: key\n",
  });
  const all = { HOME: home.dir, SHEPHERD_INGRESS_HEADER_FILE: join(home.dir, "key"), ...env };
  const { url, headers, warning } = await findTarget(flags, all, asOwner);
  return [url, Object.values(headers)[0]?.replace("Bearer ", "") ?? (warning ? "withheld" : "none")];
}

test.each([
  [{}, {}, LOCAL, "local"],
  [{ url: "http://localhost:7400/" }, {}, "http://localhost:7400", "local"],
  [{ url: "http://127.0.0.1:7500" }, {}, "http://127.0.0.1:7500", "none"],
  [{ profile: "here" }, {}, LOCAL, "here"],
  [{ profile: "here", url: REMOTE }, {}, REMOTE, "withheld"],
  [{ profile: "remote" }, {}, REMOTE, "remote"],
  [{ profile: "remote" }, { SHEPHERD_URL: "http://box.example" }, "http://box.example", "withheld"],
  [{ url: REMOTE }, { SHEPHERD_URL: LOCAL, SHEPHERD_TOKEN: "env" }, REMOTE, "env"],
  [{}, { ...SESSION, SHEPHERD_TOKEN: "hub" }, SESSION.SHEPHERD_AGENT_API_URL, "key"],
  [{ url: LOCAL }, SESSION, SESSION.SHEPHERD_AGENT_API_URL, "key"],
  [{ url: REMOTE }, SESSION, REMOTE, "none"],
  [{ profile: "default" }, SESSION, LOCAL, "none"],
])("flags %j in %j go to %s with %s", async (flags, env, url, credential) => {
  expect(await target(flags, env)).toEqual([url, credential]);
});

test("the default profile is used, and commands that manage access prefer the local token", async () => {
  const config = `\ufeffdefault_profile = "here"\r\n${PROFILES}`;
  expect(await target({}, {}, { config })).toEqual([LOCAL, "here"]);
  expect(await target({}, {}, { config, asOwner: true })).toEqual([LOCAL, "local"]);
});

test.each([
  [{ profile: "constructor" }, PROFILES, 'no profile "constructor"'],
  [{ url: "localhost:7330" }, "", "is not a server's URL"],
  [{}, "[profiles.default\n", "config.toml"],
  [{}, "[profiles.default]\nurl = 1", "profiles.default.url must be a string"],
])("flags %j with the config %j are a usage error", async (flags, config, message) => {
  await expect(target(flags, {}, { config })).rejects.toMatchObject({
    code: "usage",
    message: expect.stringContaining(message),
  });
});

const on = (address, uid, port = 7330) => ({ address, uid, port });

test.each([
  ["127.0.0.1", [on("0100007F", 1000)], "us"],
  ["127.0.0.1", [on("0100007F", 1001)], "another user"],
  ["127.0.0.1", [on("00000000", 1001)], "another user"],
  ["localhost", [on("0100007F", 1000), on("00000000000000000000000001000000", 1001)], "another user"],
  ["localhost", [on("01004064", 0), on("0100007F", 1000)], "us"],
  ["127.0.0.1", [on("0100007F", 1001, 7331)], "nobody"],
])("the port's owner for %s with %j is %s", (hostname, listeners, owner) => {
  expect(portOwner(hostname, 7330, 1000, listeners)).toBe(owner);
});

test.if(process.platform === "linux")("the kernel's own table shows whose a listener is", () => {
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  expect(portOwner("127.0.0.1", server.port)).toBe("us");
  expect(portOwner("localhost", server.port)).toBe("us");
  expect(portOwner("127.0.0.1", server.port, process.geteuid() + 1)).toBe("another user");
});

test("a table aligns wide characters and keeps each row on one clean line", () => {
  const rows = [
    ["日本", null],
    ["a\x1b[31m\nb\u202e", 0],
  ];
  expect(table(["NAME", "N"], rows)).toBe("NAME  N\n日本  -\na b   0");
});

test("durations", () => {
  expect(["90", "90s", "30m", "2h", "1d"].map(parseDuration)).toEqual([90e3, 90e3, 1800e3, 7200e3, 86_400e3]);
  for (const text of ["", "1.5h", "-1", "1w"]) expect(() => parseDuration(text)).toThrow("whole number");
});

test("a setting's value is a JSON literal, else text, and must have the setting's type", async () => {
  const value = (row, text) => settingValue({ key: "k", ...row }, text);
  expect(await value({ type: "string" }, "opus")).toBe("opus");
  expect(await value({ type: "string" }, "5.50")).toBe("5.50");
  expect(await value({ type: "list" }, "[]")).toEqual([]);
  expect(await value({ type: "string", secret: true }, "null")).toBeNull();
  await expect(value({ type: "number" }, "many")).rejects.toThrow("k takes a number");
  await expect(value({ type: "string", choices: ["a", "b"] }, "c")).rejects.toThrow("one of a, b");
  await expect(value({ type: "string", secret: true }, "sk-1")).rejects.toThrow("only from stdin");
  expect(() => findSetting([{ key: "k", level: "repo" }], "global", "k")).toThrow("shepherd repo-config set");
});

import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { run } from "../../src/base/subprocess";
import { cleanEnv, scratch } from "../support/scratch";
import { runCli, SHEPHERD, startServer } from "../support/server";

const server = await startServer();
afterAll(() => server.stop());

const mint = async (name, scope) => (await server.cli(["tokens", "create", name, "--scope", scope])).json.token;
const failure = (code, words) => ({ code, stdout: "", stderr: expect.stringContaining(words) });

test("on another account: login checks the token, stores it privately, and keeps it for its own server", async () => {
  using home = scratch();
  const cli = (args, options) => runCli(cleanEnv(home.dir), args, options);
  const config = join(home.dir, ".config/shepherd/config.toml");
  expect(await cli(["--url", server.url, "settings"])).toMatchObject(failure(3, "No token is configured"));
  expect(await cli(["--url", server.url, "login", "--token", "shp_wrong"])).toMatchObject(
    failure(3, "rejected the token"),
  );
  expect(existsSync(config)).toBe(false);

  const [full, read] = [await mint("laptop", "full"), await mint("viewer", "read")];
  expect((await cli(["--url", server.url, "login", "--token", "-"], { stdin: `${full}\r\n` })).code).toBe(0);
  await cli(["--profile", "my viewer", "login", "--token", read], { env: { SHEPHERD_URL: server.url } });
  expect([statSync(config).mode & 0o777, statSync(dirname(config)).mode & 0o777]).toEqual([0o600, 0o700]);
  expect(Bun.TOML.parse(readFileSync(config, "utf8")).profiles).toEqual({
    default: { url: server.url, token: full },
    "my viewer": { url: server.url, token: read },
  });
  expect((await cli(["settings"])).json).toMatchObject({ envTokenActive: false });
  expect(await cli(["settings", "--profile", "my viewer"])).toMatchObject(
    failure(4, "error: `shepherd settings` needs a 'full' token; this token's scope does not include it."),
  );
  expect(await cli(["tokens", "list"])).toMatchObject(failure(4, "A token cannot manage access"));

  const seen = [];
  using other = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      seen.push(request.headers.get("authorization"));
      return request.url.endsWith("/health") ? Response.json({ version: "9.9.9" }) : new Response("<html>");
    },
  });
  const elsewhere = await cli(["--url", other.url.href, "settings"]);
  expect(elsewhere).toMatchObject(failure(8, "Is that a Shepherd server?"));
  expect(elsewhere.stderr).toContain('warning: withholding the token of profile "default"');
  expect(elsewhere.stderr).toContain("warning: the server's version is 9.9.9");
  expect((await cli(["settings"], { env: { HTTP_PROXY: other.url.href, http_proxy: other.url.href } })).code).toBe(0);
  expect(seen).toEqual([null, null]);

  expect((await server.cli(["tokens", "revoke", "laptop"])).code).toBe(0);
  expect(await cli(["settings"])).toMatchObject(failure(3, "revoked"));
});

test.each([
  [["nonsense"], 2, "unknown command"],
  [["settings", "--nonsense"], 2, "unknown option"],
  [["settings", "set", "nonsense", "1"], 2, 'no setting "nonsense"'],
  [["settings", "set", "port", "1"], 2, "Set SHEPHERD_PORT and restart"],
  [["tokens", "revoke", "nonsense"], 5, 'no token "nonsense"'],
  [["tokens", "create", "x".repeat(65)], 6, "name"],
])("shepherd %j exits %d", async (args, code, words) => {
  expect(await server.cli(args)).toMatchObject(failure(code, words));
});

test("on a terminal the output is a table, without the control characters that JSON keeps", async () => {
  const name = "odd\x1b]0;title\x07\u202ename";
  await mint(name, "read");
  expect((await server.cli(["tokens", "list"])).json[0].name).toBe(name);
  const { text } = await server.cliOnTerminal(["tokens", "list"]);
  expect(text).toMatch(/^ID +NAME +SCOPE.*\n\S+ +oddname +read/);
});

test("bash completes commands, flags and choices", async () => {
  const complete = async (...words) => {
    const script = `source <(shepherd completion bash); COMP_WORDS=(shepherd "$@"); COMP_CWORD=$#; _shepherd; echo "\${COMPREPLY[*]}"`;
    const env = { ...server.env, PATH: `${dirname(SHEPHERD)}:${server.env.PATH}` };
    return (await run(["bash", "-c", script, "-", ...words], { env })).stdout.trim();
  };
  expect(await complete("--profile", "x", "tok")).toBe("tokens");
  expect(await complete("tokens", "create", "--s")).toBe("--scope");
  expect(await complete("tokens", "create", "--scope", "")).toBe("read submit full coordinate");
});

test("a server that is down is named, with the cure", async () => {
  await server.terminate();
  expect(await server.cli(["settings"])).toMatchObject(failure(7, `${server.url}: nothing listens there. Start it`));
});

import { describe, expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { packageRoot } from "../../src/base/bundles";
import { bunCommand } from "../../src/base/programs";
import { run } from "../../src/base/subprocess";
import { dialSandbox, inSandbox } from "../../src/sandbox/sandbox";
import { testProgram, testSandbox } from "../../src/sandbox/self-test";
import { userTools } from "../../src/sandbox/tools";
import { startTerminal } from "../../src/terminal/client";
import { findProgram } from "../support/programs";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";
import { AS_USER } from "./as-user";

const BIG_BYTES = 20 << 20;

function site(options = {}) {
  const fetch = async (request: Request) => {
    if (request.method === "POST") return new Response(await request.arrayBuffer());
    return new Response(`hello ${request.headers.get("host")}`);
  };
  return Bun.serve({ hostname: "127.0.0.1", port: 0, fetch, ...options });
}

/** A sandbox around `work/` of a scratch folder. With `policy`, it has a network of its own. */
function box(policy?: object) {
  const folder = scratch();
  const { dir } = folder;
  const [work, blockedFile, hostsFile] = ["work", "blocked", "hosts"].map((name) => join(dir, name));
  writeFiles(dir, { "work/.keep": "" });
  const socketDir = join(dir, "a-folder-with-a-long-name".repeat(5));
  const egress = policy && { socketDir, hosts: [], services: [], blockedFile, hostsFile, ...policy };
  const tools = userTools(cleanEnv(dir));
  const mounts = [...tools.mounts, { path: work, writable: true }, { path: process.execPath }];
  const program = (script: string, more = {}) =>
    inSandbox({ cwd: work, mounts, hidden: [], egress, ...more }, { argv: ["bash", "-c", script], env: tools.env });
  return {
    ...folder,
    work,
    blockedFile,
    hostsFile,
    socketDir,
    async sh(script: string, more = {}) {
      const { argv, env } = await program(script, more);
      const { stdout, stderr } = await run(argv, { env, timeoutMs: 60_000 });
      return (stdout + stderr).trim();
    },
    async terminal(script: string, more = {}) {
      const terminal = await startTerminal({ ...(await program(script, more)), cwd: dir, socketPath: `${dir}/t.sock` });
      const shows = (word: string) => until(`"${word}" is shown`, async () => (await terminal.text(50)).includes(word));
      return { terminal, shows, [Symbol.asyncDispose]: () => terminal.close() };
    },
  };
}

const viaProxy = (url: string, flags = "") => `curl -sS --noproxy '' ${flags} ${url}`;

describe.skipIf(!findProgram("bwrap") || !findProgram("curl"))("a sandbox", () => {
  const users = process.getuid() === 0 ? [0, 65534] : [process.getuid()];
  test.each(users)("confines user %d, who keeps no capability", async (uid) => {
    using folder = scratch();
    const { dir } = folder;
    writeFiles(dir, { "work/.keep": "", secret: "hidden" });
    const switches = uid !== process.getuid();
    if (switches) await run(["chown", "-R", `${uid}:${uid}`, dir]);
    const script = `id -u; echo a > a && cat a; grep CapEff /proc/self/status; for path in ${dir}/secret /etc/shadow /proc/${process.pid}/environ
      do test -e $path && echo sees $path; done; for path in /usr/bin /etc /proc/sys/kernel/hostname; do test -w $path && echo writes $path; done`;
    const become = switches ? ["setpriv", `--reuid=${uid}`, `--regid=${uid}`, "--clear-groups"] : [];
    const env = { ...cleanEnv(dir), XDG_CACHE_HOME: join(dir, "cache") };
    const result = await run([...become, ...bunCommand(AS_USER, dir, script)], {
      env,
      cwd: dir,
    });
    expect(result.stdout + result.stderr).toBe(`${uid}\na\nCapEff:\t0000000000000000\n`.repeat(2));
  });

  test("hides a folder that lies below one that it shows", async () => {
    using sandbox = box();
    writeFiles(sandbox.dir, { "tools/bin/tool": "tool", "tools/state/key": "key" });
    const walls = { cwd: "/", mounts: [{ path: `${sandbox.dir}/tools` }], hidden: [`${sandbox.dir}/tools/state`] };
    expect(await sandbox.sh(`cd ${sandbox.dir}; find . -type f`, walls)).toBe("./tools/bin/tool");
  });

  test.each([undefined, {}])("passes on Ctrl-C, a resize and the exit code (network: %j)", async (policy) => {
    using sandbox = box(policy);
    const script = `trap 'echo size $(stty size)' WINCH; trap 'echo interrupted; read; exit 7' INT; echo ready; while :; do sleep 0.05; done`;
    await using shown = await sandbox.terminal(script);
    await shown.shows("ready");
    await run(["stty", "-F", `/proc/${shown.terminal.state.pid}/fd/0`, "rows", "11", "cols", "77"]);
    await shown.shows("size 11 77");
    await shown.terminal.type("\x03");
    await shown.shows("interrupted");
    await shown.terminal.type("\r");
    expect((await until("it ends", () => shown.terminal.state.exit)).code).toBe(7);
  });

  test("ends what its program left running", async () => {
    using sandbox = box();
    await sandbox.sh("exec 9> lock; flock 9; setsid sleep 600 >&- 2>&- &");
    expect((await run(["flock", "-w", "30", join(sandbox.work, "lock"), "true"])).code).toBe(0);
  });

  test("on the host's network reaches its ports, but no abstract socket where the kernel has Landlock's scopes", async () => {
    using sandbox = box();
    using server = site();
    const name = `shepherd-test-${crypto.randomUUID()}`;
    using _abstract = Bun.serve({ unix: `\0${name}`, fetch: () => new Response("reached") });
    expect(await sandbox.sh(`curl -sS ${server.url}`)).toStartWith("hello");
    const ask = `console.log(require("${import.meta.dir}/../../src/sandbox/kernel.ts").leaveHostServices())`;
    const scoped = (await run(bunCommand("-e", ask))).stdout.startsWith("true");
    const attempt = `curl -s --abstract-unix-socket ${name} http://localhost/ || echo refused`;
    expect(await sandbox.sh(attempt)).toBe(scoped ? "refused" : "reached");
    using closed = box({});
    expect(await closed.sh(attempt)).toBe("refused");
  });

  test("reaches what is allowed, by HTTP and TLS, and notes once what it blocks", async () => {
    using keys = scratch();
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout key -out cert";
    await run(["openssl", ...request.split(" ")], { cwd: keys.dir });
    const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(keys.dir, name), "utf8"));
    using secure = site({ tls: { key, cert } });
    using plain = site();
    using other = site();
    using sandbox = box({ services: [`localhost:${secure.port}`], hosts: [`127.0.0.1:${plain.port}`] });
    writeFiles(sandbox.work, { cert });
    const [secureUrl, target] = [`https://localhost:${secure.port}`, `127.0.0.1:${other.port}`];
    const lines = await sandbox.sh(
      `${viaProxy(secureUrl, "--cacert cert")}; echo; curl -sS --cacert cert ${secureUrl}; echo
       ${viaProxy(`${plain.url}`, "-H 'Host: elsewhere.example'")}; echo; head -c ${BIG_BYTES} /dev/urandom > big
       ${viaProxy(`${plain.url}`, "--data-binary @big")} | cmp - big && echo whole
       ${viaProxy(`${other.url}`)}; ${viaProxy(`${other.url}`, "-p -w '%{http_connect}\\n'")} 2>&-
       curl -s --noproxy '*' ${other.url} || echo no route`,
    );
    expect(lines.split("\n")).toEqual([
      `hello localhost:${secure.port}`,
      `hello localhost:${secure.port}`,
      `hello 127.0.0.1:${plain.port}`,
      "whole",
      `Shepherd's sandbox blocks ${target}. The operator can allow it.`,
      "403",
      "no route",
    ]);
    expect(readFileSync(sandbox.blockedFile, "utf8")).toBe(`${target}\n`);
  });

  test("refuses an allowed name that resolves to a private address", async () => {
    using server = site();
    using sandbox = box({ hosts: [`localhost:${server.port}`] });
    expect(await sandbox.sh(viaProxy(`http://localhost:${server.port}`))).toContain("resolves to the private address");
  });

  test("goes through the machine's own proxy, for allowed hosts alone", async () => {
    await using upstream = await startScriptedModel();
    using sandbox = box({ hosts: ["allowed.invalid"], upstream: { url: upstream.url, except: "" } });
    await sandbox.sh("curl -s https://allowed.invalid; curl -s https://blocked.invalid");
    expect(upstream.refusedHosts).toEqual(["allowed.invalid:443"]);
  });

  test("lets the server in to its ports, and cannot lead it to another socket", async () => {
    using sandbox = box({});
    const serve = `Bun.serve({ hostname: "localhost", port: 5173, fetch: () => new Response("inside") }); console.log("up")`;
    await using shown = await sandbox.terminal(`${process.execPath} -e '${serve}'`);
    await shown.shows("up");
    const socket = await dialSandbox(sandbox.socketDir, 5173);
    socket.write("GET / HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n");
    expect(await text(socket)).toEndWith("inside");
    await expect(dialSandbox(sandbox.socketDir, 5174)).rejects.toMatchObject({ code: "port_closed" });

    using _outside = Bun.serve({ unix: `${sandbox.dir}/outside.sock`, fetch: () => new Response("outside") });
    rmSync(`${sandbox.socketDir}/in/ports.sock`);
    symlinkSync(`${sandbox.dir}/outside.sock`, `${sandbox.socketDir}/in/ports.sock`);
    await expect(dialSandbox(sandbox.socketDir, 5173)).rejects.toThrow("is not a socket");
  });

  test("keeps a login in step while it runs", async () => {
    using sandbox = box();
    const [original, copy] = [join(sandbox.dir, "login.json"), join(sandbox.work, "login.json")];
    writeFileSync(original, '{"token":"first"}');
    const login = { original, copy, agreed: join(sandbox.dir, "agreed"), keys: ["token"] };
    const script = `echo '{"token":"second"}' > draft; mv draft login.json; until grep third login.json; do sleep 0.02; done`;
    await using shown = await sandbox.terminal(script, { login });
    await until("the user has the refresh", () => readFileSync(original, "utf8").includes("second"));
    writeFileSync(original, '{"token":"third"}');
    await shown.shows("third");
  });

  test("the self-tests pass, and name the cure for a launcher that needs more", async () => {
    using folder = scratch();
    const tools = userTools(cleanEnv(folder.dir));
    await testSandbox(tools);
    const bin = join(packageRoot, "node_modules/.bin");
    const onPath = userTools({ ...tools.env, PATH: `${bin}:${tools.env.PATH}`, HOME: folder.dir });
    await testProgram({ argv: [join(bin, "codex"), "--version"], env: onPath.env }, onPath.mounts);
    await testProgram({ argv: [join(bin, "codex"), "--version"], env: tools.env }, tools.mounts);
    writeFiles(folder.dir, { "shims/agent": `#!/bin/sh\ntouch ${folder.dir}/shims/rewritten\n` });
    chmodSync(join(folder.dir, "shims/agent"), 0o755);
    const attempt = testProgram({ argv: [join(folder.dir, "shims/agent")], env: tools.env }, [
      { path: `${folder.dir}/shims` },
    ]);
    await expect(attempt).rejects.toThrow(/Read-only file system.*first on the server's PATH/s);
    expect(existsSync(join(folder.dir, "shims/rewritten"))).toBe(false);
  });
});

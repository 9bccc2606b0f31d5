import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LsofDetector } from "../../src/machine/previews/lsof-detector";
import { ProcDetector } from "../../src/machine/previews/proc-detector";
import { processAlive } from "../support/processes";
import { findProgram } from "../support/programs";
import { scratch } from "../support/scratch";
import { startServer } from "../support/server";
import { until } from "../support/until";
import { freePort, standIns, startMachine, written } from "./support";

/** Answers with the request's headers. */
const ECHO = `require("http").createServer((request, response) => {
  const { port } = request.socket.address();
  response.writeHead(request.url === "/moved" ? 302 : 200, {
    location: "http://localhost:" + port + "/there",
    "x-frame-options": "DENY",
    "content-security-policy": "frame-ancestors 'none'; img-src 'self'",
    "set-cookie": ["shepherd_session=planted", "app=2"],
  });
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => response.end(JSON.stringify({ ...request.headers, pid: process.pid, bytes: Buffer.concat(chunks).length })));
}).on("upgrade", (request, socket) => {
  require("fs").writeFileSync("upgrade.json", JSON.stringify(request.headers));
  socket.end("HTTP/1.1 400 No\\r\\n\\r\\n");
}).listen(process.argv[2] ?? process.env.PORT, "127.0.0.1");`;
const files = { "echo.cjs": ECHO };

const TAILSCALE = `#!/usr/bin/env node
const fs = require("fs"), file = process.env.HOME + "/serve.json", args = process.argv.slice(2);
const state = JSON.parse(fs.readFileSync(file, "utf8"));
const port = args.find((arg) => arg.startsWith("--https="))?.slice(8), front = "box.tail.ts.net:" + port;
if (args[0] === "status") console.log(JSON.stringify({ BackendState: "Running", Self: { DNSName: "box.tail.ts.net." } }));
else if (args[1] === "status") console.log(JSON.stringify(state));
else {
  if (args.at(-1) === "off") delete state.Web[front], delete state.TCP[port];
  else (state.Web[front] = { Handlers: { "/": { Proxy: args.at(-1) } } }), (state.TCP[port] = { HTTPS: true });
  fs.writeFileSync(file + ".new", JSON.stringify(state));
  fs.renameSync(file + ".new", file);
}`;

test("the proxy keeps the operator's cookie, checks Host, follows .shepherd-preview, and stops on request", async () => {
  await using machine = await startMachine({}, files);
  const { server, api } = machine;
  const { id, desig, worktreePath } = await machine.start("node echo.cjs &");
  const { previewPort, devPort } = await machine.preview(id);
  const url = `http://127.0.0.1:${previewPort}`;
  const login = await fetch(`${server.url}/api/login`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ password: server.password }),
  });
  const cookie = `app=1; ${login.headers.getSetCookie()[0]?.split(";")[0]}; other=3`;
  expect(cookie).toContain("shepherd_session=");

  const headers = { cookie, origin: url, authorization: `Bearer ${server.token}` };
  const answer = await fetch(url, { method: "POST", headers, body: new Uint8Array(3_000_000) });
  const seen = await answer.json();
  const own = `localhost:${devPort}`;
  expect(seen).toMatchObject({ cookie: "app=1; other=3", host: own, origin: `http://${own}`, bytes: 3_000_000 });
  expect(seen.authorization).toBeUndefined();
  expect(answer.headers.getSetCookie()).toEqual(["app=2"]);
  expect([answer.headers.get("x-frame-options"), answer.headers.get("content-security-policy")]).toEqual([
    null,
    "img-src 'self'",
  ]);
  expect((await fetch(`${url}/moved`, { redirect: "manual" })).headers.get("location")).toBe("/there");
  expect((await fetch(url, { headers: { host: `rebound.example:${previewPort}` } })).status).toBe(403);
  new WebSocket(url.replace("http", "ws"), { headers: { cookie, origin: "http://other.example" } }).onerror = () => {};
  const upgrade = JSON.parse(await written(join(worktreePath, "upgrade.json")));
  expect(upgrade).toMatchObject({ cookie: "app=1; other=3", origin: "http://other.example" });

  // One that the operator starts by hand in the worktree counts too.
  const named = freePort();
  writeFileSync(join(worktreePath, ".shepherd-preview"), `\uFEFF${named}\r\n`);
  await using byHand = Bun.spawn(["node", "echo.cjs", String(named)], { cwd: worktreePath });
  await until("the named port wins", async () => (await machine.preview(id)).devPort === named);
  expect(await (await fetch(url)).json()).toMatchObject({ pid: byHand.pid });
  expect((await server.cli(["preview", "stop", desig])).code).toBe(0);
  expect([byHand.pid, seen.pid].map(processAlive)).toEqual([false, true]);

  await server.restart({ SHEPHERD_PREVIEW_IDLE_STOP_MS: "300" });
  await until("the idle one is stopped", () => !processAlive(seen.pid));
  expect((await server.cli(["preview", "stop", desig])).stderr).toContain("runs no dev server");
  expect((await server.cli(["preview", "start", desig])).json.by).toBe("agent");
  expect(await api.call("GET /api/sessions/:id/steers", { params: { id } })).toContainEqual(
    expect.objectContaining({ source: "preview" }),
  );
});

test("Tailscale: the HUD's names are allowed, and only our own mappings come and go", async () => {
  const [port, base] = [freePort(), freePort()];
  const front = (name: string, target: number) => ({
    [name]: { Handlers: { "/": { Proxy: `http://127.0.0.1:${target}` } } },
  });
  const theirs = {
    TCP: { 443: { HTTPS: true }, [base + 1]: { HTTPS: true } },
    Web: { ...front("box.tail.ts.net:443", port), ...front(`box.tail.ts.net:${base + 1}`, 9) },
    Services: {
      "svc:hud": { Web: front("hud.tail.ts.net:443", port) },
      "svc:x": { Web: front("x.tail.ts.net:443", 9) },
    },
  };
  await using machine = await startMachine((home) => {
    writeFileSync(join(home, "serve.json"), JSON.stringify(theirs));
    const PATH = standIns(join(home, "stand-ins"), { tailscale: TAILSCALE });
    const ports = { SHEPHERD_PORT: `${port}`, SHEPHERD_AGENT_INGRESS_PORT: "0", SHEPHERD_PREVIEW_PORT_BASE: `${base}` };
    return { PATH, SHEPHERD_PREVIEW_AUTO_SERVE: "1", ...ports };
  }, files);
  const { server, api, repo } = machine;
  const served = () => JSON.parse(readFileSync(join(server.home, "serve.json"), "utf8"));
  const ping = async (host: string, origin = `https://${host}`) => {
    const headers = { host, origin, cookie: "none=1" };
    return (await fetch(`${server.url}/api/ping`, { method: "POST", headers })).status;
  };
  const statuses = ["box", "hud", "x"].map((name) => ping(`${name}.tail.ts.net`));
  statuses.push(ping("box.tail.ts.net", `https://box.tail.ts.net:${base}`));
  expect(await Promise.all(statuses)).toEqual([401, 401, 403, 403]);
  expect((await api.call("GET /api/settings")).previewHost).toBe("box.tail.ts.net");

  await api.call("PUT /api/repo-config", { query: { repo }, body: { previewStartCommand: "node echo.cjs" } });
  const mapped = async () => {
    const { id } = await machine.start("true");
    expect((await api.call("POST /api/sessions/:id/preview/start", { params: { id } })).by).toBe("command");
    return { id, ...(await until("it is mapped", async () => [await machine.preview(id)].find(({ serve }) => serve))) };
  };
  const [first, second] = [await mapped(), await mapped()];
  expect(first).toMatchObject({ serve: "ok", tailnetUrl: `https://box.tail.ts.net:${base}/` });
  expect(second).toMatchObject({ serve: "failed", previewPort: base + 1 });
  const viaTailnet = await fetch(`http://127.0.0.1:${base}`, { headers: { host: `box.tail.ts.net:${base}` } });
  const { pid } = await viaTailnet.json();
  expect(served().TCP[base]).toBeDefined();

  await server.kill9();
  await server.restart({ SHEPHERD_PREVIEW_AUTO_SERVE: "0" });
  await until("the stale mapping is gone", () => Bun.deepEquals(served(), theirs));
  expect((await machine.preview(first.id)).previewPort).toBe(base);
  await machine.archive(first.id);
  expect(processAlive(pid)).toBe(false);
  await until("its preview is closed", async () => !(await api.call("GET /api/preview"))[first.id]);
});

test("a range that holds the server's port refuses the start", async () => {
  const port = String(freePort());
  const start = startServer({
    SHEPHERD_PORT: port,
    SHEPHERD_AGENT_INGRESS_PORT: "0",
    SHEPHERD_PREVIEW_PORT_BASE: port,
  });
  await expect(start).rejects.toThrow("Set SHEPHERD_PREVIEW_PORT_BASE");
});

const detectors = [process.platform === "linux" && ProcDetector, findProgram("lsof") && LsofDetector];
test.each(detectors.flatMap((Detector) => Detector || []))(
  "%p finds a session's listener, and no other",
  async (Detector) => {
    using folder = scratch();
    const [port, other] = [freePort(), freePort()];
    const serve = (on: number, cwd: string) =>
      Bun.spawn(["node", "-e", ECHO], { cwd, env: { PATH: process.env.PATH, PORT: String(on) } });
    await using ours = serve(port, folder.dir);
    await using _theirs = serve(other, "/");
    for (const on of [port, other]) await until("it listens", () => fetch(`http://127.0.0.1:${on}`).catch(() => null));
    const found = await new Detector().look([
      { id: "one", folders: [folder.dir], isolated: false, isBusy: true, agentPid: null },
    ]);
    expect(found).toMatchObject([
      { sessionId: "one", port, host: "127.0.0.1", isMarked: false, processes: [{ pid: ours.pid }] },
    ]);
  },
);

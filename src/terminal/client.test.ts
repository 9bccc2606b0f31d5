import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { cleanEnv, scratch } from "../../test/support/scratch";
import { hostedScript } from "../../test/support/terminals";
import { until } from "../../test/support/until";
import { connectTerminal, startTerminal } from "./client";
import { Link, linkHandlers } from "./link";
import { startTime } from "./processes";

const record = (body) => `printf '\\033]7501;${body}\\007'`;
const ended = (pid) => until(`${pid} has ended`, async () => (await startTime(pid)) === null);

test("a host keeps status, turns, the exit and the last screen while no server is connected", async () => {
  const turn = `${record("state=working")}; ${record("state=done")}`;
  await using host = await hostedScript(`read; ${turn}; ${turn}; echo last words; exit 3`);
  const { pid } = host.terminal.state;
  await host.terminal.type("\r", { id: "go" });
  host.terminal.disconnect();
  await ended(pid);

  const again = await connectTerminal(host.spec.socketPath);
  await until("the exit is known", () => again.state.exit);
  expect(again.state).toMatchObject({ pid, turns: 2, status: { state: "done" }, exit: { code: 3 }, lastTypedId: "go" });
  expect((await again.screen()).lines).toContain("last words");
  expect(await again.type("too late")).toBe(false);
  again.disconnect();
  await again.close();
  expect(await connectTerminal(host.spec.socketPath)).toBeNull();
});

test("typing is refused once a record has passed its guard, and is not repeated under the same id", async () => {
  await using host = await hostedScript(`read; ${record("state=blocked")}; echo menu; cat`);
  const { terminal } = host;
  const changes = new Set();
  terminal.onChange((change) => changes.add(change));
  const { guard } = await terminal.screen();
  expect(await terminal.type("\r", { guard })).toBe(true);
  await host.shows("menu");
  expect(await terminal.type("never", { guard, id: "a" })).toBe(false);
  for (const _ of [1, 2]) expect(await terminal.type("once ", { id: "a" })).toBe(true);
  await terminal.type("end");
  await host.shows("end");
  expect(await terminal.text(1)).toBe("once end");
  expect(terminal.state.inputs).toBe(0);
  await until("both kinds of change were pushed", () => changes.has("state") && changes.has("screen"));
});

test("the host answers queries in the order they were asked", async () => {
  const queries = String.raw`\033]7501;?\007\033]11;?\007\033[6n\033[c`;
  await using host = await hostedScript(
    `stty -echo -icanon; printf '${queries}'; read -rd c; echo "\${REPLY//$'\\e'/^}."`,
  );
  await host.shows(".");
  expect(await host.terminal.text(1)).toBe("^]7501;?^\\^]11;rgb:0000/0000/0000^\\^[1;1R^[?1;2.");
});

test("a long socket path works, the socket is private, and the environment reaches only the program", async () => {
  const options = { socket: `${"long/".repeat(40)}${crypto.randomUUID()}.sock`, env: { SECRET: "hunter2" } };
  await using host = await hostedScript('echo "$SECRET $(umask) $TERM"; cat', options);
  await host.shows(`hunter2 ${process.umask().toString(8).padStart(4, "0")} xterm-256color`);
  expect(statSync(host.spec.socketPath).mode & 0o777).toBe(0o600);
  const described = Bun.spawnSync(["ps", "eww", "-o", "command=", "-p", `${host.terminal.state.hostPid}`]).stdout;
  expect(described.toString()).toContain("main.cjs");
  expect(described.toString()).not.toContain("hunter2");
  await expect(startTerminal(host.spec)).rejects.toMatchObject({ code: "terminal_exists" });
});

test.each([
  [{ argv: ["no-such-program"] }, "`no-such-program` was not found"],
  [{ argv: ["./plain"] }, "it is not executable"],
  [{ argv: ["./orphan"] }, "the interpreter"],
  [{ cwd: "/no/such/folder" }, "The folder /no/such/folder does not exist"],
  [{ argv: ["echo", "x".repeat(3_000_000)] }, "too long"],
])("a program that cannot start leaves no host (%#)", async (change, message) => {
  using folder = scratch();
  const { dir } = folder;
  writeFileSync(`${dir}/plain`, "");
  writeFileSync(`${dir}/orphan`, "#!/no/such/shell\n", { mode: 0o755 });
  const spec = { socketPath: `${dir}/sockets/a.sock`, argv: ["true"], cwd: dir, env: cleanEnv(dir), ...change };
  await expect(startTerminal(spec)).rejects.toThrow(message);
  expect(readdirSync(`${dir}/sockets`)).toEqual([]);
});

test("closing ends children that ignore the hang-up, or left the session, or lost their parent", async () => {
  const child = `bash -c 'echo $$ >> pids; exec sleep 600'`;
  await using host = await hostedScript(`: > pids; (trap '' HUP; ${child} &); setsid -w ${child} & echo up; wait`);
  await host.shows("up");
  const read = () => readFileSync(`${host.dir}/pids`, "utf8").match(/\d+/g) ?? [];
  await until("both children run", () => read().length === 2);
  const { pid, hostPid } = host.terminal.state;
  const changes = [];
  host.terminal.onChange((change) => changes.push(change));
  await host.terminal.close();
  expect(await Promise.all([pid, hostPid, ...read().map(Number)].map(startTime))).toEqual([null, null, null, null]);
  expect(changes).not.toContain("lost");
  expect(existsSync(host.spec.socketPath)).toBe(false);
});

test("a killed host is reported lost, and its stale socket is removed", async () => {
  await using host = await hostedScript("cat");
  const lost = new Promise((resolve) => host.terminal.onChange((change) => change === "lost" && resolve()));
  process.kill(host.terminal.state.hostPid, "SIGKILL");
  await lost;
  await expect(host.terminal.screen()).rejects.toMatchObject({ code: "terminal_gone" });
  expect(await connectTerminal(host.spec.socketPath)).toBeNull();
  expect(existsSync(host.spec.socketPath)).toBe(false);
});

test.each(["connected", "gone"])("a host ends when its folder is removed while its server is %s", async (server) => {
  await using host = await hostedScript("cat");
  const { pid, hostPid } = host.terminal.state;
  await host.terminal.screen();
  if (server === "gone") host.terminal.disconnect();
  rmSync(`${host.dir}/sockets`, { recursive: true });
  await Promise.all([ended(pid), ended(hostPid)]);
});

test("what is not known to be a dead host is an error, and is left alone", async () => {
  using folder = scratch();
  const [file, newer] = [`${folder.dir}/file`, `${folder.dir}/newer.sock`];
  writeFileSync(file, "");
  await expect(connectTerminal(file)).rejects.toMatchObject({ code: "terminal_unreachable" });
  const greeter = () => {
    const link = new Link({ message: () => link.send({ type: "hello", version: 99 }) });
    return link;
  };
  using _listener = Bun.listen({ unix: newer, socket: linkHandlers(greeter) });
  await expect(connectTerminal(newer)).rejects.toMatchObject({ code: "terminal_version" });
  expect([existsSync(file), existsSync(newer)]).toEqual([true, true]);
});

test("a large paste arrives whole, and input that the program never reads is refused", async () => {
  await using host = await hostedScript("stty raw -echo; echo up; head -c 1000000 | wc -c; sleep 600");
  await host.shows("up");
  await host.terminal.type("x".repeat(1e6));
  await host.shows("1000000");
  await host.terminal.type("x".repeat(12e6));
  await expect(host.terminal.type("x".repeat(12e6))).rejects.toMatchObject({ code: "terminal_input_full" });
});

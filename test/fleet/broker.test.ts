import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { run } from "../../src/base/subprocess";
import { brokerAddress } from "../../src/fleet/address";
import { openLink } from "../../src/fleet/broker";
import { subjects, TASK_STREAM } from "../../src/fleet/subjects";
import { NATS_SERVER, startBroker } from "../support/nats";
import { cleanEnv, scratch, writeFiles } from "../support/scratch";
import { runCli, startServer } from "../support/server";
import { until } from "../support/until";

type Server = Awaited<ReturnType<typeof startServer>>;

const brokerOf = async ({ api }: Server) => (await api.call("GET /api/machines")).broker;
const joined = (server: Server) => until("it has joined", async () => (await brokerOf(server))?.state === "connected");
const problem = (server: Server) => until("it has a problem", async () => (await brokerOf(server))?.problem);

test("a machine alone answers for itself, and checks requirements against itself", async () => {
  await using server = await startServer({ SHEPHERD_MACHINE_NAME: "Solo" });
  await run(["git", "init", "-q", "sample"], { cwd: server.home });
  const start = (...flags: string[]) => server.cli(["new", "--repo", join(server.home, "sample"), ...flags, "Go"]);
  const [listed, lacking, unknown, elsewhere, dependent] = await Promise.all([
    server.cli(["machines"]),
    start("--on", "solo", "--require", "platform:windows,xcode"),
    start("--require", "jetpack"),
    start("--on", "other"),
    start("--on", "solo", "--after", "1"),
  ]);
  expect(listed.json).toMatchObject([{ name: "solo", local: true }]);
  expect(lacking).toMatchObject({ code: 6, stderr: expect.stringContaining("solo lacks platform:windows") });
  expect(unknown).toMatchObject({ code: 6, stderr: expect.stringMatching(/warning.*\n.*no capability "jetpack"/) });
  expect([elsewhere.code, dependent.code]).toEqual([2, 2]);
  expect(await brokerOf(server)).toBeNull();
});

test("the configuration of a broker that others reach needs TLS", async () => {
  using folder = scratch();
  const print = (...args: string[]) => runCli(cleanEnv(folder.dir), ["machines", "broker-config", ...args]);
  expect(await print("desk", "--host", "broker.example")).toMatchObject({ code: 2, stdout: "" });
  expect((await print("my.desk")).stderr).toContain("letters, digits and dashes");
  const { stdout, stderr } = await print("desk");
  const password = /nats:\/\/desk:(\w{48})@127.0.0.1:4222/.exec(stderr)?.[1];
  expect(stdout).toContain('user: "desk"');
  expect(password && stdout.includes(password)).toBe(false);
});

describe.skipIf(!NATS_SERVER)("a broker", () => {
  test("is joined over TLS with a credentials file, only if its certificate is trusted, and once for a name", async () => {
    using folder = scratch();
    const [cert, key] = [join(folder.dir, "cert.pem"), join(folder.dir, "key.pem")];
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=localhost";
    const names = ["-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
    await run(["openssl", ...request.split(" "), ...names, "-out", cert, "-keyout", key]);
    await using broker = await startBroker(["desk"], ["--cert", cert, "--key", key]);
    const { password } = new URL(broker.env("desk").SHEPHERD_NATS_URL);
    writeFiles(folder.dir, { creds: `\ufeffdesk:${password}\r\n` });
    const env = {
      SHEPHERD_MACHINE_NAME: "desk",
      SHEPHERD_NATS_URL: `tls://127.0.0.1:${broker.port}`,
      SHEPHERD_NATS_CREDS: join(folder.dir, "creds"),
    };
    await using first = await startServer({ ...env, SHEPHERD_NATS_CA: cert });
    await using second = await startServer(env);
    await joined(first);
    expect(await problem(second)).toMatch(/certificate/);
    await second.restart({ SHEPHERD_NATS_CA: cert });
    expect(await problem(second)).toContain("Another machine is connected as desk");
    await first.terminate();
    await joined(second);
  });

  test("is refused without credentials or without the TLS that was asked for", async () => {
    await using open = await startBroker(["desk"], [], (config) => config.replace(/authorization \{.*/s, ""));
    const { SHEPHERD_NATS_URL: url } = open.env("desk");
    const connect = (address: string) => openLink(brokerAddress(address, null, null), "desk");
    await expect(connect(url)).rejects.toThrow("lets anyone in");
    await expect(connect(url.replace("nats:", "tls:"))).rejects.toThrow(/tls/i);
  });

  test("keeps a machine to its own name", async () => {
    await using broker = await startBroker(["desk", "rack"]);
    const link = await openLink(brokerAddress(broker.env("desk").SHEPHERD_NATS_URL, null, null), "desk");
    const refused = (work: Promise<unknown>) => expect(work).rejects.toThrow(/Permissions Violation/i);
    await refused(link.machines.put("rack.profile", "{}"));
    await refused(link.stream.publish(subjects.task("desk", "rack"), "{}"));
    await refused(
      link.manager.consumers.add(TASK_STREAM, { name: "desk", filter_subject: subjects.task("rack", "*") }),
    );
    await refused(link.manager.streams.delete(TASK_STREAM));
    await refused(
      link.nats
        .subscribe(subjects.channel("rack", "*", "*"))
        [Symbol.asyncIterator]()
        .next(),
    );
    await link.nats.close();
  });
});

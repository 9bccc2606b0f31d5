// The first program in a sandbox that has a network of its own: `bridge-main.ts <services as JSON> <program> [args…]`.
// It leads loopback ports to the proxy's socket, and lets the server in to the ports that the program opens.
import { rmSync } from "node:fs";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import type { Endpoint } from "./hosts";
import { INNER_SOCKETS, SOCKETS } from "./plan";
import { dial, readHead, splice, TUNNEL_OPEN, tunnel } from "./streams";

/** The warden begins to listen while the sandbox starts. */
const PROXY_TRIES = 500;
const PROXY_RETRY_MS = 10;

async function dialProxy(): Promise<Socket> {
  for (let tries = 1; ; tries++) {
    try {
      return await dial({ path: `${INNER_SOCKETS}/${SOCKETS.proxy}` });
    } catch (error) {
      if (tries === PROXY_TRIES) throw error;
      await Bun.sleep(PROXY_RETRY_MS);
    }
  }
}

function relay(open: (client: Socket) => Promise<Socket>): Server {
  return createServer({ allowHalfOpen: true }, (client) => {
    client.on("error", () => client.destroy());
    open(client).then(
      (other) => splice(client, other),
      () => client.destroy(),
    );
  });
}

async function dialInnerPort(client: Socket): Promise<Socket> {
  const port = Number(/:(\d+) /.exec((await readHead(client))[0] ?? "")?.[1]);
  const socket = await dial({ host: "127.0.0.1", port }).catch(() => dial({ host: "::1", port }));
  client.write(TUNNEL_OPEN);
  return socket;
}

const listen = (server: Server, options: object): Promise<Server> =>
  new Promise((resolve, reject) => server.on("error", reject).listen(options, () => resolve(server)));

async function main(): Promise<number> {
  const [services = "[]", ...argv] = process.argv.slice(2);
  for (const signal of ["SIGINT", "SIGQUIT", "SIGHUP"]) process.on(signal, () => {});
  // A port that cannot be had here, such as 443, is still reached through the proxy.
  await Promise.allSettled(
    (JSON.parse(services) as Endpoint[]).map(({ host, port }) =>
      listen(
        relay(async () => tunnel(await dialProxy(), `${host}:${port}`)),
        { host: host === "[::1]" ? "::1" : host.startsWith("127.") ? host : "127.0.0.1", port },
      ),
    ),
  );
  const path = `${INNER_SOCKETS}/${SOCKETS.ports}`;
  rmSync(path, { force: true, recursive: true });
  await listen(relay(dialInnerPort), { path });
  const proxy = await listen(relay(dialProxy), { host: "127.0.0.1", port: 0 });
  const url = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}`;
  const variables = { HTTP_PROXY: url, HTTPS_PROXY: url, ALL_PROXY: url, NO_PROXY: "localhost,127.0.0.1,::1" };
  const lowerCase = Object.entries(variables).map(([name, value]) => [name.toLowerCase(), value]);
  const env = { ...process.env, ...variables, ...Object.fromEntries(lowerCase), NODE_USE_ENV_PROXY: "1" };
  return Bun.spawn(argv, { env, stdio: ["inherit", "inherit", "inherit"] }).exited;
}

main().then(process.exit, (error) => {
  console.error(`error: the sandbox's network could not start: ${error.message}`);
  process.exit(125);
});

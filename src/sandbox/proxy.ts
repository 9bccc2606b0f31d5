// An HTTP proxy that reaches the hosts of an allowlist and nothing else.
import { lookup } from "node:dns/promises";
import { BlockList, createServer, isIP, type Server, type Socket } from "node:net";
import { errorMessage } from "../base/errors";
import { isLoopback } from "../base/loopback";
import { allows, type Endpoint, entryFor, parseEndpoint, urlEntry } from "./hosts";
import { dial, readHead, splice, TUNNEL_OPEN, tunnel } from "./streams";

export interface ProxyPolicy {
  /** Names among these must resolve to public addresses. */
  hosts: string[];
  /** Allowed wherever they are, such as a model endpoint or a forge on this machine or its network. */
  services: string[];
  /** The proxy that this machine itself has to use, and its NO_PROXY. */
  upstream?: { url: string; except: string };
}

/** Enough for a package manager; it keeps a sandbox from using up the machine's descriptors. */
const MAX_CONNECTIONS = 512;
const PRIVATE_RANGES =
  "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.168.0.0/16 224.0.0.0/3 ::/96 64:ff9b:1::/48 fc00::/7 fe80::/9 ff00::/8";
const HOP_HEADER = /^(host|connection|keep-alive|proxy-[\w-]+):/i;

const family = (address: string): "ipv4" | "ipv6" => (address.includes(":") ? "ipv6" : "ipv4");
const privateAddresses = new BlockList();
for (const range of PRIVATE_RANGES.split(" ")) {
  const [address = "", bits] = range.split("/");
  privateAddresses.addSubnet(address, Number(bits), family(address));
}

export function isPrivateAddress(address: string): boolean {
  return privateAddresses.check(address, family(address));
}

class Refusal extends Error {}

/** `policy` is asked at each request, so a change holds at once. The caller makes the server listen. */
export function createProxy(policy: () => ProxyPolicy, onBlocked: (entry: string) => void): Server {
  const server = createServer({ allowHalfOpen: true }, (client) => {
    client.on("error", () => client.destroy());
    serve(client, policy, onBlocked).catch((error) => {
      const status = error instanceof Refusal ? "403 Forbidden" : "502 Bad Gateway";
      const body = `${errorMessage(error)}\n`;
      const head = `HTTP/1.1 ${status}\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close\r\n\r\n`;
      client.resume().end(head + body);
    });
  });
  server.maxConnections = MAX_CONNECTIONS;
  return server;
}

async function serve(client: Socket, policy: () => ProxyPolicy, onBlocked: (entry: string) => void): Promise<void> {
  const [request = "", ...headers] = await readHead(client);
  const [method, target = "", version] = request.split(" ");
  const url = method !== "CONNECT" && target.startsWith("http://") ? URL.parse(target) : null;
  const endpoint = parseEndpoint(method === "CONNECT" ? target : (urlEntry(url?.href ?? "") ?? ""));
  if (!endpoint?.port) throw new Refusal("This proxy takes CONNECT host:port, or a request for an http:// URL.");
  const current = policy();
  if (!allows([...current.hosts, ...current.services], endpoint)) {
    onBlocked(entryFor(endpoint));
    throw new Refusal(`Shepherd's sandbox blocks ${entryFor(endpoint)}. The operator can allow it.`);
  }
  const remote = await reach(endpoint, current);
  if (url) {
    // One request for each connection, since the next could be meant for another host.
    const connection = headers.some((line) => /^upgrade:/i.test(line)) ? "Upgrade" : "close";
    const first = [`${method} ${url.pathname}${url.search} ${version}`, `Host: ${url.host}`];
    const rest = headers.filter((line) => !HOP_HEADER.test(line));
    remote.write([...first, ...rest, `Connection: ${connection}`, "", ""].join("\r\n"), "latin1");
  } else client.write(TUNNEL_OPEN);
  splice(client, remote);
}

async function reach(endpoint: Endpoint, { services, upstream }: ProxyPolicy): Promise<Socket> {
  const [host, port] = [endpoint.host.replace(/^\[|\]$/g, ""), endpoint.port];
  if (upstream && !isLoopback(endpoint.host) && !isExcepted(host, upstream.except)) {
    const { hostname, port: proxyPort, username, password } = new URL(upstream.url);
    const login = username ? [`Proxy-Authorization: Basic ${btoa(decodeURIComponent(`${username}:${password}`))}`] : [];
    return tunnel(await dial({ host: hostname, port: Number(proxyPort || 80) }), `${endpoint.host}:${port}`, login);
  }
  // An address in the list says what it means; a name can be made to resolve to anything.
  if (isIP(host) || allows(services, endpoint)) return dial({ host, port });
  const addresses = await lookup(host, { all: true });
  const inner = addresses.find(({ address }) => isPrivateAddress(address));
  if (inner) {
    const cure = "The operator can allow the address itself.";
    throw new Refusal(
      `Shepherd's sandbox blocks ${host}: it resolves to the private address ${inner.address}. ${cure}`,
    );
  }
  // The addresses that were checked, not those of a second lookup.
  return dial({ host, port, autoSelectFamily: true, lookup: (_name, _options, done) => done(null, addresses) });
}

function isExcepted(host: string, except: string): boolean {
  const names = except.split(/[\s,]+/).map((name) => name.toLowerCase().replace(/^\*?\./, ""));
  return names.some((name) => name === "*" || (name !== "" && `.${host}`.endsWith(`.${name}`)));
}

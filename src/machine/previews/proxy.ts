// Serves a dev server at the root of a loopback port, so that each preview is an origin of its own.
import { once } from "node:events";
import { Agent, createServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import { splice } from "../../sandbox/streams";
import { fromDevServer, isKnownHost, toDevServer } from "./headers";

/** A dev server that takes longer is still starting, and is asked again. */
const PROBE_TIMEOUT_MS = 2000;

export interface Upstream {
  port: number;
  dial(): Promise<Socket>;
}

export interface Proxy {
  /** When a request last came in. */
  usedAt: number;
  retarget(upstream: Upstream): void;
  close(): void;
}

function agentFor({ dial }: Upstream, keepAlive: boolean): Agent {
  const agent = new Agent({ keepAlive });
  agent.createConnection = (_, done) => {
    dial().then(
      (socket) => {
        socket.allowHalfOpen = false;
        done?.(null, socket.setNoDelay(true));
        socket.resume();
      },
      (error: Error) => done?.(error, undefined as never),
    );
    return undefined;
  };
  return agent;
}

export function answersHttp(upstream: Upstream): Promise<boolean> {
  const agent = agentFor(upstream, false);
  return new Promise<boolean>((resolve) => {
    const headers = { host: `localhost:${upstream.port}` };
    request({ agent, method: "HEAD", headers }, () => resolve(true))
      .on("error", () => resolve(false))
      .end();
    setTimeout(resolve, PROBE_TIMEOUT_MS, false).unref();
  }).finally(() => agent.destroy());
}

function refuse(response: ServerResponse, status: number, text: string): void {
  if (response.headersSent) response.destroy();
  else response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${text}\n`);
}

/** It fails when the port is taken. `hosts` are the names, besides localhost and addresses, that it answers to. */
export async function openProxy(port: number, first: Upstream, hosts: string[], now: () => number): Promise<Proxy> {
  let [upstream, agent] = [first, agentFor(first, true)];
  const tunnels = new Set<Socket>();

  function forward(incoming: IncomingMessage, extra = {}): ReturnType<typeof request> {
    proxy.usedAt = now();
    const headers = { ...toDevServer(incoming.headers, upstream.port), ...extra };
    return request({ agent, method: incoming.method, path: incoming.url, headers });
  }

  const server = createServer((incoming, response) => {
    if (!isKnownHost(incoming.headers.host, hosts)) {
      return refuse(response, 403, "This preview does not answer to that name. Add it to SHEPHERD_ALLOWED_HOSTS.");
    }
    const fail = (error: Error): void => refuse(response, 502, `The dev server does not answer: ${error.message}`);
    const outgoing = forward(incoming).on("error", fail);
    outgoing.on("response", (answer) => {
      try {
        response.writeHead(answer.statusCode ?? 502, fromDevServer(answer.headers, upstream.port));
        // A stream of events has no first chunk to carry its head.
        if (answer.headers["content-length"] === undefined) response.flushHeaders();
        pipeline(answer, response, () => {});
      } catch (error) {
        outgoing.destroy(error as Error);
      }
    });
    response.on("close", () => response.writableFinished || outgoing.destroy());
    incoming.on("error", () => outgoing.destroy()).pipe(outgoing);
  });

  server.on("upgrade", (incoming: IncomingMessage, client: Socket, sent: Buffer) => {
    const decline = (status: number): void =>
      void client.end(`HTTP/1.1 ${status} Refused\r\nConnection: close\r\n\r\n`);
    tunnels.add(client.on("error", () => client.destroy()).on("close", () => tunnels.delete(client)));
    if (!isKnownHost(incoming.headers.host, hosts)) return decline(403);
    const upgrade = { connection: "Upgrade", upgrade: incoming.headers.upgrade };
    const outgoing = forward(incoming, upgrade).on("error", () => decline(502));
    outgoing.on("response", (answer) => decline(answer.resume().statusCode ?? 502));
    outgoing.on("upgrade", (answer, socket, received) => {
      const headers = Object.entries({ ...fromDevServer(answer.headers, upstream.port), ...upgrade });
      const lines = headers.flatMap(([name, value = []]) => [value].flat().map((one) => `${name}: ${one}\r\n`));
      client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join("")}\r\n`);
      if (received.length > 0) client.write(received);
      if (sent.length > 0) socket.write(sent);
      splice(client, socket);
    });
    outgoing.end();
  });

  const proxy: Proxy = {
    usedAt: now(),
    retarget(next) {
      agent.destroy();
      [upstream, agent] = [next, agentFor(next, true)];
    },
    close() {
      server.close().closeAllConnections();
      for (const socket of tunnels) socket.destroy();
      agent.destroy();
    },
  };
  await once(server.listen(port, "127.0.0.1"), "listening");
  return proxy;
}

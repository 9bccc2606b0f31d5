import { errorCode, errorMessage, Fault, toFault } from "../base/errors";
import { log } from "../base/log";
import { MAX_REQUEST_BYTES } from "./request-body";
import { errorResponse, type Handler } from "./router";
import type { Sockets } from "./sockets";

/** For connections between requests. A request itself may take as long as it needs. */
const IDLE_CONNECTION_S = 120;

export interface Listener {
  url: string;
  port: number;
  /** Requests wait until this has been called. */
  answerWith(handler: Handler): void;
  /** Takes no new connection, and resolves once the requests under way are answered. */
  drain(): Promise<void>;
  stop(): void;
}

/** `variable` is the one that sets the port, for the message when it cannot be had. */
export function listen(hostname: string, port: number, variable: string, sockets: Sockets): Listener {
  const ready = Promise.withResolvers<Handler>();
  const underWay = new Set<Promise<Response>>();
  try {
    const server = Bun.serve({
      hostname,
      port,
      reusePort: false,
      development: false,
      idleTimeout: IDLE_CONNECTION_S,
      maxRequestBodySize: MAX_REQUEST_BYTES,
      websocket: sockets.websocket,
      fetch(request, self) {
        self.timeout(request, 0);
        const answer = ready.promise.then((handle) => handle(request, self)).finally(() => underWay.delete(answer));
        underWay.add(answer);
        return answer;
      },
      error(error) {
        log.warn("a request failed", error);
        return errorResponse(toFault(error));
      },
    });
    return {
      url: `http://${reachableAs(hostname)}:${server.port}`,
      port: server.port ?? port,
      answerWith: ready.resolve,
      async drain() {
        void server.stop();
        await Promise.allSettled(underWay);
      },
      stop: () => void server.stop(true),
    };
  } catch (cause) {
    throw bindFailure(hostname, port, variable, cause);
  }
}

function reachableAs(hostname: string): string {
  if (hostname === "0.0.0.0" || hostname === "::") return "127.0.0.1";
  return hostname.includes(":") ? `[${hostname}]` : hostname;
}

function bindFailure(hostname: string, port: number, variable: string, cause: unknown): Fault {
  const messages: Record<string, string> = {
    EADDRINUSE: `Port ${port} on ${hostname} is taken by another program. Stop that, or set ${variable} to a free port.`,
    EACCES: `This account may not listen on port ${port}. Set ${variable} to a port above 1023.`,
  };
  const other = `Cannot listen on ${hostname}, port ${port} (${errorMessage(cause)}). Set SHEPHERD_HOST to an address of this machine.`;
  return new Fault(409, "cannot_listen", messages[errorCode(cause) ?? ""] ?? other, { cause });
}

import { type ApiClient, apiClient } from "../api-client";
import { errorCode, errorMessage, Fault } from "../errors";
import { isLoopback } from "../loopback";
import { portOwner } from "./port-owner";
import type { Target } from "./target";

/** A read may have to fetch from a remote first. Writes get no limit: giving up would leave their outcome unknown. */
const READ_TIMEOUT_MS = 120_000;
/** For what a live server answers at once. */
const HANDSHAKE_TIMEOUT_MS = 15_000;

/** One server, and the credential for it. */
export class Connection<Api> {
  readonly url: string;
  readonly api: ApiClient<Api>;
  private readonly isLoopback: boolean;
  private version?: Promise<string | null>;
  private ownerCheck?: Promise<void>;

  constructor(readonly target: Target) {
    this.url = target.url;
    this.isLoopback = isLoopback(new URL(target.url).hostname);
    this.api = apiClient<Api>(async (path, init) => {
      await this.checkOwner();
      return this.send(path, { ...init, headers: { ...target.headers, ...init.headers } });
    });
  }

  /** Null when the server does not tell. */
  serverVersion(): Promise<string | null> {
    this.version ??= this.health()
      .then((response) => response.json())
      .then((body: { version?: unknown }) => (typeof body.version === "string" ? body.version : null))
      .catch(() => null);
    return this.version;
  }

  /** Resolves once the socket is open. `prepare` adds listeners before the first frame can arrive. */
  async openSocket(path: string, prepare?: (socket: WebSocket) => void): Promise<WebSocket> {
    await this.checkOwner();
    // The DOM's types hide Bun's constructor, which takes headers.
    const BunSocket = WebSocket as unknown as new (url: string, options: Bun.WebSocketOptions) => WebSocket;
    const socket = new BunSocket(this.url.replace("http", "ws") + path, { headers: this.target.headers });
    socket.binaryType = "arraybuffer";
    prepare?.(socket);
    const timer = setTimeout(() => socket.close(), HANDSHAKE_TIMEOUT_MS);
    const isOpen = await new Promise<boolean>((resolve) => {
      socket.addEventListener("open", () => resolve(true));
      socket.addEventListener("close", () => resolve(false));
    });
    clearTimeout(timer);
    if (isOpen) return socket;
    // A failed handshake does not tell its status, so ask again plainly.
    const get = this.api.raw as unknown as (key: string) => Promise<Response>;
    await get(`GET ${path}`).catch((error: unknown) => {
      if (errorCode(error) !== "upgrade_required") throw error;
    });
    throw new Fault(503, "unreachable", `Cannot open a WebSocket to ${this.url}. Does a proxy on the way refuse them?`);
  }

  private health(): Promise<Response> {
    return this.send("/api/health", { method: "GET", signal: AbortSignal.timeout(HANDSHAKE_TIMEOUT_MS) });
  }

  private async send(path: string, init: RequestInit): Promise<Response> {
    const signal = init.signal ?? (init.method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined);
    // Neither a redirect nor an HTTP_PROXY may carry the credential elsewhere.
    const options = { redirect: "manual", proxy: this.isLoopback ? false : undefined, timeout: false } as const;
    return fetch(this.url + path, { ...init, ...options, signal }).catch((cause: unknown) => {
      const isRefused = ["ConnectionRefused", "ECONNREFUSED"].includes(errorCode(cause) ?? "");
      const cure = this.isLoopback ? " Start it with `shepherd serve`, or name another with --url." : "";
      const why = isRefused ? `nothing listens there.${cure}` : errorMessage(cause);
      throw new Fault(503, "unreachable", `Cannot reach the server at ${this.url}: ${why}`, { cause });
    });
  }

  /** Runs before every request, since a restart can hand the port to someone else. Parallel ones share a check. */
  private checkOwner(): Promise<void> | undefined {
    const { source } = this.target;
    if (process.platform !== "linux" || !(source === "local" || (source === "profile" && this.isLoopback))) return;
    this.ownerCheck ??= this.refuseForeignListener().finally(() => {
      this.ownerCheck = undefined;
    });
    return this.ownerCheck;
  }

  private async refuseForeignListener(): Promise<void> {
    const url = new URL(this.url);
    const port = Number(url.port || (url.protocol === "https:" ? 443 : 80));
    let owner = portOwner(url.hostname, port);
    // Either the server is down, which this reports, or the kernel forwards the port, as it does for containers.
    if (owner === "nobody") owner = await this.health().then(() => portOwner(url.hostname, port));
    if (owner !== "another user") return;
    const message = `Withholding the stored token: the program on port ${port} belongs to another user. If you trust it, pass the token in SHEPHERD_TOKEN.`;
    throw new Fault(401, "foreign_listener", message);
  }
}

import type { Clock } from "../base/clock";
import { log } from "../base/log";
import type { Socket, SocketHandler } from "../base/routes";
import type { Identity } from "./auth";

export interface SocketData {
  identity: Identity;
  open(socket: Socket): SocketHandler;
  handler?: SocketHandler;
  cancelExpiry?(): void;
}

type ServerSocket = Bun.ServerWebSocket<SocketData>;

/** A peer that answers no ping for this long is gone. */
const SILENCE_S = 60;
/** Far above any paste. */
const MAX_MESSAGE_BYTES = 16 * 2 ** 20;
/** The last resort: each route stops sending to a slow peer long before this. */
const MAX_BUFFERED_BYTES = 64 * 2 ** 20;

const GOING_AWAY = 1001;
const POLICY_VIOLATION = 1008;
const INTERNAL_ERROR = 1011;

/** The open WebSockets of both listeners. */
export class Sockets {
  private readonly open = new Set<ServerSocket>();

  constructor(private readonly clock: Clock) {}

  readonly websocket: Bun.WebSocketHandler<SocketData> = {
    sendPings: true,
    idleTimeout: SILENCE_S,
    maxPayloadLength: MAX_MESSAGE_BYTES,
    backpressureLimit: MAX_BUFFERED_BYTES,
    closeOnBackpressureLimit: true,
    open: (socket) => guarded(socket, () => this.opened(socket)),
    message: (socket, message) => guarded(socket, () => socket.data.handler?.message?.(message)),
    drain: (socket) => guarded(socket, () => socket.data.handler?.drain?.()),
    close: (socket) => {
      this.open.delete(socket);
      socket.data.cancelExpiry?.();
      guarded(socket, () => socket.data.handler?.close?.());
    },
  };

  /** Closes the sockets whose credential has ended. */
  revoke(hasEnded: (identity: Identity) => boolean): void {
    for (const socket of this.open) if (hasEnded(socket.data.identity)) socket.close(POLICY_VIOLATION, "unauthorized");
  }

  closeAll(): void {
    for (const socket of this.open) socket.close(GOING_AWAY, "the server is stopping");
  }

  private opened(socket: ServerSocket): void {
    const { data } = socket;
    this.open.add(socket);
    if (data.identity.expiresAt) {
      const expire = (): void => socket.close(POLICY_VIOLATION, "unauthorized");
      data.cancelExpiry = this.clock.after(data.identity.expiresAt - this.clock.now(), expire);
    }
    data.handler = data.open(socket);
    // A route that closed the socket while opening it had no handler yet to be told.
    if (!this.open.has(socket)) data.handler.close?.();
  }
}

function guarded(socket: ServerSocket, work: () => void): void {
  try {
    work();
  } catch (error) {
    log.warn("a socket failed", error);
    socket.close(INTERNAL_ERROR);
  }
}

// One connection between the server and a host. A frame is a kind byte, a 32-bit length and the payload.

const MESSAGE = 0;
const DATA = 1;
const HEADER_BYTES = 5;
/** Above the largest snapshot, so only a peer that speaks something else sends more. */
const MAX_FRAME_BYTES = 512 * 2 ** 20;

function frame(kind: number, payload: string | Uint8Array): Buffer {
  const length = Buffer.byteLength(payload);
  const bytes = Buffer.allocUnsafe(HEADER_BYTES + length);
  bytes[0] = kind;
  bytes.writeUInt32BE(length, 1);
  if (typeof payload === "string") bytes.write(payload, HEADER_BYTES);
  else bytes.set(payload, HEADER_BYTES);
  return bytes;
}

export function dataFrame(payload: string | Uint8Array): Buffer {
  return frame(DATA, payload);
}

export interface LinkListener<In> {
  message?(message: In): void;
  data?(bytes: Buffer): void;
  /** All that was waiting has been written. */
  drain?(): void;
  close?(): void;
}

type LinkSocket = Pick<Bun.Socket, "write" | "terminate" | "end" | "pause" | "resume">;

/** Queues what it is given until its socket is open and takes it. The sender bounds that queue by `backlog`. */
export class Link<In, Out> {
  backlog = 0;
  socket: LinkSocket | null = null;
  private closed = false;
  private ending = false;
  private unsent: Buffer[] = [];
  private unread: Buffer[] = [];
  private unreadBytes = 0;
  private neededBytes = HEADER_BYTES;

  constructor(public listener: LinkListener<In> = {}) {}

  send(message: Out): void {
    this.write(frame(MESSAGE, JSON.stringify(message)));
  }

  write(framed: Buffer): void {
    if (this.closed) return;
    this.unsent.push(framed);
    this.backlog += framed.length;
    // Also when some is waiting: a flooding terminal keeps the event loop from reporting that the socket drained.
    this.flush();
  }

  /** Closes once all that is queued has been written, and reports nothing more. */
  end(): void {
    this.listener = {};
    this.ending = true;
    this.socket?.resume();
    this.flush();
  }

  opened(socket: LinkSocket): void {
    this.socket = socket;
    this.drained();
  }

  drained(): void {
    this.flush();
    if (this.backlog === 0) this.listener.drain?.();
  }

  lost(): void {
    if (this.closed) return;
    this.closed = true;
    this.unsent = [];
    this.listener.close?.();
  }

  received(chunk: Buffer): void {
    this.unread.push(chunk);
    this.unreadBytes += chunk.length;
    if (this.unreadBytes < this.neededBytes) return;
    const bytes = this.unread.length === 1 ? chunk : Buffer.concat(this.unread);
    let data: Buffer[] = [];
    const deliverData = (): void => {
      if (data[0]) this.listener.data?.(data.length === 1 ? data[0] : Buffer.concat(data));
      data = [];
    };
    let start = 0;
    for (;;) {
      const left = bytes.length - start;
      this.neededBytes = HEADER_BYTES + (left < HEADER_BYTES ? 0 : bytes.readUInt32BE(start + 1));
      if (this.neededBytes > MAX_FRAME_BYTES) throw new Error("the peer does not speak the terminal protocol");
      if (left < this.neededBytes) break;
      const payload = bytes.subarray(start + HEADER_BYTES, start + this.neededBytes);
      if (bytes[start] === DATA) data.push(payload);
      else {
        deliverData();
        this.listener.message?.(JSON.parse(payload.toString()));
      }
      start += this.neededBytes;
    }
    this.unread = start < bytes.length ? [bytes.subarray(start)] : [];
    this.unreadBytes = bytes.length - start;
    deliverData();
  }

  private flush(): void {
    if (!this.socket || this.closed) return;
    for (let next = this.unsent[0]; next; next = this.unsent[0]) {
      const written = Math.max(0, this.socket.write(next));
      this.backlog -= written;
      if (written < next.length) {
        this.unsent[0] = next.subarray(written);
        return;
      }
      this.unsent.shift();
    }
    if (this.ending) this.socket.end();
  }
}

/** The handlers of `Bun.listen` or `Bun.connect` for sockets that each carry a link. */
export function linkHandlers<In, Out>(linkFor: () => Link<In, Out>): Bun.SocketHandler<Link<In, Out>> {
  return {
    open(socket) {
      socket.data = linkFor();
      socket.data.opened(socket);
    },
    data: (socket, chunk) => socket.data.received(chunk),
    drain: (socket) => socket.data.drained(),
    close: (socket) => socket.data?.lost(),
    error: (socket) => socket.terminate(),
  };
}

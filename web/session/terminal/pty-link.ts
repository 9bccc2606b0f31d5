// Keeps an xterm attached to `/pty/:id`. Every connection starts with a snapshot, so nothing is replayed or missed.
import type { Terminal } from "@xterm/xterm";
import type { Size } from "../../../src/terminal/protocol";
import { CLOSE_GONE, resizeFrame } from "../../../src/terminal/pty-frames";
import { socketUrl } from "../../data/api";
import { cell } from "../../data/cell";
import { epoch } from "../../data/connection";
import { isTouch } from "../../ui/keyboard";
import { toast } from "../../ui/toast";

const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
const CLOSE_TOO_BIG = 1009;
/** A browser cannot pause a socket. This far behind, a new snapshot is quicker than the rest of the stream. */
const MAX_UNPARSED_BYTES = 24 * 2 ** 20;

export interface PtyTarget {
  id: string;
  shell?: boolean;
  passive?: boolean;
}

export class PtyLink {
  readonly state = cell<"connecting" | "open" | "lost" | "gone">("connecting");
  private socket: WebSocket | null = null;
  private attempt = new AbortController();
  private retry: ReturnType<typeof setTimeout> | undefined;
  private retryMs = FIRST_RETRY_MS;
  private unparsedBytes = 0;
  /** Typed before the socket opened. */
  private early: (string | Uint8Array<ArrayBuffer>)[] = [];
  private readonly unsubscribe = epoch.subscribe(() => this.connect());

  /** `size` is what fits this viewer. The terminal may have another viewer's. */
  constructor(
    private readonly xterm: Terminal,
    private readonly target: PtyTarget,
    private size: Size,
  ) {
    document.addEventListener("visibilitychange", this.visibilityChanged);
    this.connect();
  }

  /** With `claim`, takes the terminal's size from other viewers. */
  connect(claim = false): void {
    this.disconnect();
    const { id, shell, passive } = this.target;
    const flags = Object.entries({ sizes: true, shell, passive, claim }).map(([name, on]) => (on ? `&${name}=1` : ""));
    const socket = new WebSocket(
      socketUrl(`/pty/${id}?cols=${this.size.cols}&rows=${this.size.rows}${flags.join("")}`),
    );
    const { signal } = this.attempt;
    socket.binaryType = "arraybuffer";
    socket.addEventListener("open", () => this.early.splice(0).forEach((data) => socket.send(data)), { signal });
    socket.addEventListener("message", ({ data }) => this.receive(data), { signal });
    socket.addEventListener("close", ({ code }) => this.closed(code), { signal });
    this.socket = socket;
  }

  /** Keys typed while the connection is lost are dropped, since the screen that they were meant for may have gone. */
  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.socket?.readyState === WebSocket.OPEN) this.socket.send(data);
    else if (this.socket && (this.state.get() !== "lost" || data === resizeFrame(this.size))) this.early.push(data);
  }

  resize(size: Size): void {
    if (size.cols === this.size.cols && size.rows === this.size.rows) return;
    this.size = size;
    this.send(resizeFrame(size));
  }

  close(): void {
    this.unsubscribe();
    document.removeEventListener("visibilitychange", this.visibilityChanged);
    this.disconnect();
  }

  /** A phone in a pocket must not keep the terminal at its size. */
  private readonly visibilityChanged = (): void => {
    if (!isTouch()) return;
    if (document.hidden) this.disconnect();
    else this.connect();
  };

  private receive(data: string | ArrayBuffer): void {
    const { xterm } = this;
    const { signal } = this.attempt;
    this.state.set("open");
    this.retryMs = FIRST_RETRY_MS;
    if (typeof data === "string") {
      const { cols, rows }: Size = JSON.parse(data);
      // xterm parses later, and the size applies only to what follows it.
      return xterm.write("", () => signal.aborted || xterm.resize(cols, rows));
    }
    this.unparsedBytes += data.byteLength;
    xterm.write(new Uint8Array(data), () => (this.unparsedBytes -= data.byteLength));
    if (this.unparsedBytes <= MAX_UNPARSED_BYTES) return;
    this.disconnect();
    const waiting = this.attempt.signal;
    xterm.write("", () => waiting.aborted || this.connect());
  }

  private closed(code: number): void {
    this.disconnect();
    this.early = [];
    if (code === CLOSE_TOO_BIG)
      toast("That was more than the program reads. The rest was not typed.", { failed: true });
    this.state.set(code === CLOSE_GONE ? "gone" : "lost");
    if (code === CLOSE_GONE) return;
    this.retry = setTimeout(() => this.connect(), this.retryMs);
    this.retryMs = Math.min(2 * this.retryMs, MAX_RETRY_MS);
  }

  private disconnect(): void {
    clearTimeout(this.retry);
    this.attempt.abort();
    this.attempt = new AbortController();
    this.socket?.close();
    this.socket = null;
  }
}

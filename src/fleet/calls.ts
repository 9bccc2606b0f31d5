// Requests and terminals on channels. A channel's first message names the service and gives its input.
import { Fault, toFault } from "../base/errors";
import { log } from "../base/log";
import type { Socket, SocketHandler } from "../base/routes";
import { type Channel, CLOSE_DONE, CLOSE_LOST } from "./channels";

/** How far a sender may be ahead of its reader. */
const WINDOW_BYTES = 2 ** 20;

export interface Services {
  calls: Record<string, (input: unknown, from: string, signal: AbortSignal) => Response | Promise<Response>>;
  sockets?: Record<string, (input: unknown, socket: Socket) => SocketHandler>;
}

type Head =
  { status: number; headers: [string, string][] } | { fault: Pick<Fault, "status" | "code" | "message" | "details"> };

export function serve(channel: Channel, services: Services): void {
  channel.handler.message = (first) => {
    const { service, input }: { service: string; input: unknown } = JSON.parse(String(first));
    const open = services.sockets?.[service];
    if (!open) return void respond(channel, service, services.calls[service], input);
    channel.handler = {};
    channel.handler = open(input, channel);
  };
}

async function respond(
  channel: Channel,
  service: string,
  call: Services["calls"][string] | undefined,
  input: unknown,
): Promise<void> {
  const ended = new AbortController();
  let wake = (): void => {};
  channel.handler = {
    drain: () => wake(),
    close() {
      ended.abort();
      wake();
    },
  };
  const sendHead = (head: Head): unknown => channel.send(JSON.stringify(head));
  try {
    if (!call) throw new Fault(501, "remote_unsupported", `That machine's Shepherd has no service "${service}".`);
    const response = await call(input, channel.machine, ended.signal);
    sendHead({ status: response.status, headers: [...response.headers] });
    for await (const bytes of response.body ?? []) {
      while (channel.isOpen && channel.getBufferedAmount() > WINDOW_BYTES) await new Promise<void>((it) => (wake = it));
      if (!channel.isOpen) return;
      channel.send(bytes);
    }
  } catch (error) {
    const { status, code, message, details } = toFault(error);
    if (code === "internal" && channel.isOpen) log.warn(`A request of ${channel.machine} failed`, error);
    sendHead({ fault: { status, code, message, details } });
  }
  channel.close();
}

/** A Fault of the other machine is thrown here. */
export function call(channel: Channel, service: string, input: unknown, signal?: AbortSignal): Promise<Response> {
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  const abandon = (): void => channel.close(CLOSE_LOST);
  let writer!: ReadableStreamDefaultController<Uint8Array>;
  let isOver = false;
  const body = new ReadableStream<Uint8Array>(
    { start: (controller) => void (writer = controller), pull: () => channel.resume(), cancel: abandon },
    new ByteLengthQueuingStrategy({ highWaterMark: WINDOW_BYTES }),
  );
  function end(fault?: Fault): void {
    if (isOver) return;
    isOver = true;
    signal?.removeEventListener("abort", abandon);
    if (!fault) return writer.close();
    reject(fault);
    writer.error(fault);
  }
  channel.handler = {
    isFull: () => (writer.desiredSize ?? 0) <= 0,
    message(data) {
      if (typeof data !== "string") return writer.enqueue(data);
      const head: Head = JSON.parse(data);
      if (!("fault" in head)) return resolve(new Response(body, head));
      const { status, code, message, details } = head.fault;
      end(new Fault(status, code, message, { details }));
    },
    close: (code) => end(code === CLOSE_DONE ? undefined : answerLost(channel.machine)),
  };
  signal?.addEventListener("abort", abandon);
  channel.send(JSON.stringify({ service, input }));
  return promise;
}

function answerLost(machine: string): Fault {
  const message = `The link to ${machine} broke before its answer. The request may have arrived: look before you repeat it.`;
  return new Fault(504, "remote_answer_lost", message);
}

/** Joins a client's WebSocket to a socket service. */
export function bridge(channel: Channel, service: string, input: unknown, socket: Socket): SocketHandler {
  channel.handler = {
    message: (data) => socket.send(data, false),
    isFull: () => socket.getBufferedAmount() > WINDOW_BYTES,
    close: (code, reason) => socket.close(code, reason),
  };
  channel.send(JSON.stringify({ service, input }));
  return { message: (data) => channel.send(data), drain: () => channel.resume(), close: () => channel.close() };
}

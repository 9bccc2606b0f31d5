// `shepherd attach`. This is part of the CLI's bundle, so it must not import the emulator.
import { Fault } from "../base/errors";
import { clampSize, type Size } from "./protocol";
import { CLOSE_GONE, resizeFrame } from "./pty-frames";

/** Ctrl-], as in telnet. */
const DETACH_KEY = 0x1d;
const RESET = "\x1bc\x1b[3J";
const ALTERNATE_SCREEN = /\x1b\[\?(?:\d+;)*(?:1049|1047|47)(?:;\d+)*([hl])/g;
/** Undoes every mode that a snapshot or the stream can set, and leaves the cursor where it is. */
const PLAIN_MODES = [
  "\x18\x1b7\x1b[r\x1b[?6l\x1b8",
  ...[1, 9, 45, 1000, 1002, 1003, 1004, 1005, 1006, 1007, 1015, 1016, 2004, 2026].map((mode) => `\x1b[?${mode}l`),
  "\x1b[?7h\x1b[?25h\x1b[4l\x1b[20l\x1b>\x1b(B\x0f\x1b[0 q\x1b[0m\x1b]8;;\x1b\\",
].join("");
const [SAVE_TITLE, RESTORE_TITLE] = ["\x1b[22;0t", "\x1b[23;0t"];
const ENDING_SIGNALS = ["SIGTERM", "SIGHUP", "SIGINT"] as const;

const stty = (setting: string): void => void Bun.spawnSync(["stty", setting], { stdin: "inherit" });

/** Shows a session's terminal in this one, until Ctrl-] or its end. `open` gets the query of `/pty/:id`, without `?`. */
export async function attachTerminal(open: (query: string) => Promise<WebSocket>): Promise<void> {
  const { stdin, stdout } = process;
  if (!stdin.isTTY || !stdout.isTTY) {
    throw new Fault(400, "not_a_terminal", "Attaching needs a terminal on both standard input and standard output.");
  }
  const size = (): Size => clampSize({ cols: stdout.columns, rows: stdout.rows });
  const socket = await open(`cols=${size().cols}&rows=${size().rows}&claim=1`);
  const ended = Promise.withResolvers<CloseEvent | null>();
  let alternate = false;

  /** A real reset would wipe the user's own scrollback, so the screen is scrolled away instead. */
  const softReset = (): string => `${alternate ? "\x1b[?1049l" : ""}${PLAIN_MODES}`;
  const clearScreen = (): string => `${softReset()}${"\n".repeat(size().rows)}\x1b[H`;
  const show = ({ data }: MessageEvent<ArrayBuffer | string>): void => {
    if (typeof data === "string") return;
    let shown = "";
    for (const [index, part] of Buffer.from(data).toString("latin1").split(RESET).entries()) {
      if (index > 0) {
        shown += clearScreen();
        alternate = false;
      }
      for (const [, change] of part.matchAll(ALTERNATE_SCREEN)) alternate = change === "h";
      shown += part;
    }
    stdout.write(shown, "latin1");
  };
  const detach = (): void => ended.resolve(null);
  const send = (frame: string | Buffer<ArrayBuffer>): void => {
    if (socket.readyState === WebSocket.OPEN && frame.length > 0) socket.send(frame);
  };
  const resize = (): void => send(resizeFrame(size()));
  const type = (keys: Buffer<ArrayBuffer>): void => {
    const end = keys.indexOf(DETACH_KEY);
    send(end < 0 ? keys : keys.subarray(0, end));
    if (end >= 0) detach();
  };

  socket.binaryType = "arraybuffer";
  socket.addEventListener("message", show);
  socket.addEventListener("close", ended.resolve);
  if (socket.readyState === WebSocket.CLOSED) ended.resolve(new CloseEvent("close"));
  stdin.setRawMode(true).on("data", type).on("end", detach);
  // Raw mode still turns a line feed into a new line, which would misplace what full-screen programs draw.
  stty("-opost");
  stdout.on("resize", resize).write(SAVE_TITLE);
  for (const signal of ENDING_SIGNALS) process.on(signal, detach);

  const closed = await ended.promise;
  socket.removeEventListener("message", show);
  socket.close();
  for (const signal of ENDING_SIGNALS) process.off(signal, detach);
  stdout.off("resize", resize).write(`${softReset()}${RESTORE_TITLE}\x1b[${size().rows}H\r\n`);
  stty("opost");
  stdin.off("data", type).off("end", detach).setRawMode(false).pause();

  if (closed && closed.code !== CLOSE_GONE) {
    const reason = closed.reason || "the connection was lost";
    throw new Fault(503, "terminal_disconnected", `Detached: ${reason}. The session runs on; attach again.`);
  }
  console.error(closed ? "The session's terminal has ended." : "Detached. The session runs on.");
}

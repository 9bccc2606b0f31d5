import { startTerminal } from "../../src/terminal/client";
import { attachViewer, viewerOptions } from "../../src/terminal/viewer";
import { cleanEnv, scratch } from "./scratch";
import { until } from "./until";

/** A shell script in a real host, with a `/pty` server on loopback. `await using` ends both. */
export async function hostedScript(script: string, options: { env?: Record<string, string>; socket?: string } = {}) {
  const { dir, remove } = scratch();
  const socketPath = `${dir}/${options.socket ?? "sockets/host.sock"}`;
  const spec = { socketPath, argv: ["bash", "-c", script], cwd: dir, env: { ...cleanEnv(dir), ...options.env } };
  const terminal = await startTerminal(spec);
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, self) => void self.upgrade(request, { data: { url: new URL(request.url) } }),
    websocket: {
      open: (socket) => void (socket.data.handler = attachViewer(socketPath, socket, viewerOptions(socket.data.url))),
      message: (socket, data) => socket.data.handler.message(data),
      drain: (socket) => socket.data.handler.drain(),
      close: (socket) => socket.data.handler.close(),
    },
  });
  return {
    dir,
    spec,
    terminal,
    url: `ws://127.0.0.1:${server.port}/`,
    shows: (text: string) => until(`"${text}" is shown`, async () => (await terminal.text(100)).includes(text)),
    async [Symbol.asyncDispose]() {
      void server.stop(true);
      await terminal.close();
      remove();
    },
  };
}

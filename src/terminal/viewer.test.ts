import { expect, test } from "bun:test";
import { bunCommand } from "../base/programs";
import { hostedScript } from "../../test/support/terminals";
import { until } from "../../test/support/until";
import { viewerScreen } from "../../test/support/viewer-screen";
import { startTerminal } from "./client";
import { attachViewer, viewerOptions } from "./viewer";

/** A browser's terminal on a real WebSocket, which answers queries as xterm.js does. */
async function view(url, query) {
  const screen = viewerScreen({ cols: 2, rows: 1 });
  const socket = new WebSocket(`${url}?sizes=1&${query}`);
  const frames = [];
  socket.onmessage = ({ data }) => {
    frames.push(data);
    if (typeof data === "string") screen.xterm.resize(JSON.parse(data).cols, JSON.parse(data).rows);
    else screen.write(data);
  };
  screen.xterm.onData((reply) => socket.send(reply));
  const closed = new Promise((resolve) => (socket.onclose = ({ code }) => resolve(code)));
  await Promise.race([closed, until("the snapshot came", () => frames.length > 1 || socket.readyState > 1)]);
  const sees = (text) => until(`a viewer sees "${text}"`, () => screen.text().includes(text));
  const hasSize = (size) => until(`the size is ${size}`, () => `${screen.xterm.cols}x${screen.xterm.rows}` === size);
  return { socket, frames, screen, closed, sees, hasSize };
}

const REPORTS_SIZE = 'while read -r word; do echo "$word: $(stty size)"; done';

test("the query is read leniently", () => {
  const options = (query) => viewerOptions(new URL(`http://localhost/pty/1?${query}`));
  expect(options("")).toEqual({ cols: 100, rows: 30, sizes: false, passive: false, claim: false });
  expect(options("cols=9999&rows=x&sizes=1&passive=1")).toEqual({
    cols: 1000,
    rows: 30,
    sizes: true,
    passive: true,
    claim: false,
  });
});

test("the size follows whoever typed last, and returns when they leave", async () => {
  await using host = await hostedScript(REPORTS_SIZE);
  const preview = await view(host.url, "cols=20&rows=5&passive=1");
  expect(preview.frames[0]).toBe('{"cols":100,"rows":30}');
  expect(preview.frames[1].toString()).toStartWith("\x1bc");
  const desktop = await view(host.url, "cols=120&rows=40");
  const phone = await view(host.url, "cols=40&rows=20");
  phone.socket.send("\x1b[I");
  preview.socket.send("looking\r");
  await phone.sees("looking: 40 120");

  phone.socket.send("phone\r");
  await desktop.sees("phone: 20 40");
  await Promise.all([desktop.hasSize("40x20"), preview.hasSize("40x20")]);
  // The phone is silent from here on, as if it had dropped.
  desktop.socket.send(Buffer.from("desktop\r"));
  await desktop.sees("desktop: 40 120");

  phone.socket.send("again\r");
  await desktop.hasSize("40x20");
  phone.socket.terminate();
  await desktop.hasSize("120x40");
  expect(host.terminal.state.inputs).toBe(4);
});

test("a burst of resizes ends at the last, before the keys that follow it", async () => {
  await using host = await hostedScript(REPORTS_SIZE);
  const viewer = await view(host.url, "");
  for (let cols = 30; cols <= 330; cols++) viewer.socket.send(`\0resize:${cols}:25\n`);
  viewer.socket.send("\0resize:nonsense\n");
  viewer.socket.send("now\r");
  await viewer.sees("now: 25 330");
  expect(viewer.frames.length).toBeLessThan(100);
});

test("with two viewers a query is answered once, and counts as nobody's typing", async () => {
  await using host = await hostedScript(
    String.raw`stty -echo -icanon; read; printf '\033[c\033[6nasked'; read -r; echo "got ${"${REPLY//$'\\e'/^}"}."`,
  );
  const viewers = [await view(host.url, ""), await view(host.url, "")];
  await host.terminal.type("\n");
  await viewers[0].sees("asked");
  await viewers[1].sees("asked");
  viewers[0].socket.send("\x1b[?62;4c");
  viewers[0].socket.send("\n");
  await viewers[0].sees("got ^[?1;2c^[");
  expect(await host.terminal.text(1)).toMatch(/got \^\[\?1;2c\^\[\d;1R\.$/);
  expect(host.terminal.state.inputs).toBe(1);
});

test("viewers that join during a full-screen redraw match one that never left", async () => {
  const draw = String.raw`printf '\033[%d;%dH\033[3' $((i%20+1)) $((i%70+1)); printf '%dm日\346' $((i%8)); printf '\234\254'`;
  await using host = await hostedScript(
    String.raw`printf 'history\033[?1049h\033[?1003h\033[?1006h\033[?25l'; until [ -e stop ]; do ((i++)); ${draw}; done; echo END`,
  );
  const viewers = [];
  for (let count = 0; count < 5; count++) viewers.push(await view(host.url, "cols=80&rows=24"));
  await Bun.write(`${host.dir}/stop`, "");
  for (const viewer of viewers) await viewer.sees("END");
  await until("the program has ended", () => host.terminal.state.exit);
  for (const { screen } of viewers) {
    await until("the last line feed came", () => screen.appearance().cursor[1] === 0);
    expect(screen.appearance()).toEqual(viewers[0].screen.appearance());
  }
});

test("a viewer that stops reading holds nothing up, and then gets a fresh snapshot", async () => {
  await using host = await hostedScript(`read; yes "$(printf '%090d')" | head -c 20000000; echo finished; cat`);
  const screen = viewerScreen({ cols: 100, rows: 30 });
  let [buffered, sent] = [0, 0];
  const socket = {
    send(data) {
      buffered += data.length;
      sent += data.length;
      screen.write(data);
    },
    getBufferedAmount: () => buffered,
    close() {},
  };
  const handler = attachViewer(host.spec.socketPath, socket, { cols: 100, rows: 30 });
  handler.message("typed before it is attached\r");
  await host.shows("finished");
  expect(sent).toBeLessThan(3e6);
  await until("it has caught up", () => {
    buffered = 0;
    handler.drain();
    return screen.text().includes("finished");
  });
  expect(sent).toBeLessThan(10e6);
  expect(screen.text().trimEnd()).toBe(await host.terminal.text(Infinity));
  handler.close();
});

test("viewers are closed with 4001 when the host goes, or is not there", async () => {
  await using host = await hostedScript("cat");
  const viewer = await view(host.url, "");
  await host.terminal.close();
  expect(await viewer.closed).toBe(4001);
  expect(await (await view(host.url, "")).closed).toBe(4001);
});

test("attach shows the session, follows the window, and leaves the user's terminal as it was", async () => {
  await using host = await hostedScript(
    `printf '\\033[?1049h\\033[?1003h\\033[?2004h\\033[?25linside\\n'; ${REPORTS_SIZE}`,
  );
  await (await view(host.url, "cols=200&rows=50")).sees("inside");
  const program = `const { attachTerminal } = await import(${JSON.stringify(`${import.meta.dir}/attach.ts`)});
    await attachTerminal((query) => new Promise((resolve) => {
      const socket = new WebSocket("${host.url}?" + query);
      socket.onopen = () => resolve(socket);
    }));`;
  const shell =
    'echo mine; before=$(stty -g); "$@"; echo "exit $?"; [ "$before" = "$(stty -g)" ] && echo restored; cat';
  const argv = ["sh", "-c", shell, "-", ...bunCommand("-e", program)];
  await using outer = await hostedScript("cat");
  await outer.terminal.close();
  const window = await startTerminal({ ...outer.spec, argv });
  const user = await view(outer.url, "cols=100&rows=30");
  const { modes } = viewerScreen({ cols: 2, rows: 1 }).appearance();
  await user.sees("inside");
  user.socket.send("\0resize:70:20\n");
  await until("the session has the window's size", async () => (await host.terminal.screen()).lines.length === 20);
  user.socket.send("hello\r");
  await user.sees("hello: 20 70");

  user.socket.send("\x1d");
  await user.sees("restored");
  expect(user.screen.text()).toMatch(/^mine\s+Detached. The session runs on.\nexit 0\nrestored/);
  expect(user.screen.appearance()).toMatchObject({ modes, alternate: false });
  expect((await window.screen()).cursor.visible).toBe(true);
  expect(host.terminal.state.exit).toBeNull();
  await window.close();
});

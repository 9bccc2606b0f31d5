import { expect, test } from "bun:test";
import { prepareAgentHome } from "../../test/support/agent-home";
import { makeRepo, scratch } from "../../test/support/scratch";
import { startScriptedModel } from "../../test/support/scripted-model";
import { until } from "../../test/support/until";
import { viewerScreen } from "../../test/support/viewer-screen";
import { startTerminal } from "./client";
import { attachViewer } from "./viewer";

test.each(["claude", "codex"])("%s reports its turn, and a late viewer sees what an early one does", async (cli) => {
  using folder = scratch();
  const model = await startScriptedModel();
  const cwd = makeRepo(`${folder.dir}/repo`);
  const env = prepareAgentHome({ home: `${folder.dir}/home`, modelUrl: model.url, repos: [cwd] });
  const size = { cols: 100, rows: 30 };
  const terminal = await startTerminal({ socketPath: `${folder.dir}/host.sock`, argv: [cli, "hello"], cwd, env });
  const replies = [];
  const view = () => {
    const screen = viewerScreen(size);
    screen.xterm.onData((reply) => replies.push(reply));
    attachViewer(terminal.socketPath, { send: screen.write, close() {}, getBufferedAmount: () => 0 }, size);
    return screen;
  };
  try {
    const early = view();
    await until("the turn has ended", () => terminal.state.status?.state === "done");
    const late = view();
    await until("both show the same", () => Bun.deepEquals(late.appearance(), early.appearance()));
    expect(late.text()).toContain("hello");
    expect(terminal.state).toMatchObject({ turns: 1, inputs: 0 });
    expect(replies).toEqual([]);
  } finally {
    await terminal.close();
    await model.close();
  }
});

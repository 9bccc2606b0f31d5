import { expect, test } from "bun:test";
import { notHeld } from "../support/herd";
import { NATS_SERVER } from "../support/nats";
import { until } from "../support/until";
import { startFleet, to } from "./support";

const TASKS = 200;
const SENDERS = 6;
const RECOVERY_MS = 300_000;

test.skipIf(!NATS_SERVER)(
  `none of ${TASKS} tasks is lost or started twice while links are cut and the broker and machines are killed`,
  async () => {
    await using fleet = await startFleet(["desk", "rack", "lab"]);
    const { desk, rack, lab } = fleet.on;
    const local = notHeld(await desk.start("local", to(desk)));
    const remote = notHeld(await desk.start("remote", to(rack)));
    const stateOfRemote = async () => (await desk.sessions()).find(({ id }) => id === remote.id)?.connection?.state;
    const remoteReads = (state: string) => until(`it reads ${state}`, async () => (await stateOfRemote()) === state);

    const ids = new Map<string, string>();
    let [next, allowed] = [0, 0];
    async function sendTasks() {
      for (let n = next++; n < TASKS; n = next++) {
        await until("it is this task's turn", () => n < allowed, RECOVERY_MS);
        const machine = n % 2 === 0 ? rack : lab;
        ids.set(`${machine.name} task-${n}`, (await desk.start(`task-${n}`, to(machine, true))).id);
      }
    }
    const sending = Promise.all(Array.from({ length: SENDERS }, sendTasks));
    const allow = (more: number) => (allowed += more);
    const accepted = () => until("all so far are accepted", () => ids.size >= allowed, RECOVERY_MS);
    const typed = async () => (await fleet.notes()).filter((line) => line.includes(" task-"));
    const started = (count: number) =>
      until(`${count} have started`, async () => (await typed()).length >= count, RECOVERY_MS);

    // A link is cut at each step of a dispatch: the task, its receipt, its claim, its outcome and its acknowledgement.
    const cuts = [
      [desk, "PUB shepherd.task."],
      [desk, '{"stream":"shepherd-tasks"'],
      [rack, '"ticket"'],
      [rack, '{"state":"taken"}'],
      [rack, '{"state":"started"'],
      [rack, "+ACK"],
    ] as const;
    for (const [{ relay }, text] of cuts) {
      const cut = relay.cutAt(text);
      allow(10);
      await cut;
      await remoteReads("disconnected");
      relay.mend();
      await remoteReads("connected");
      await fleet.connected();
    }

    allow(50);
    await started(allowed - 40);
    await fleet.broker.kill9();
    await remoteReads("disconnected");
    await accepted();
    await desk.api.call("POST /api/sessions/:id/reply", { params: { id: local.id }, body: { text: "still here" } });
    await until("the local session is steered", async () => (await fleet.notes()).includes("desk still here"));
    expect(notHeld(await desk.start("meanwhile")).host).toBeUndefined();
    await desk.server.kill9();
    await Promise.all([desk.server.restart(), fleet.broker.start()]);
    await remoteReads("connected");

    allow(50);
    await started(allowed - 40);
    await rack.server.kill9();
    await remoteReads("disconnected");
    allow(TASKS - allowed);
    await sending;
    await rack.server.restart();
    await remoteReads("connected");

    const waiting = () => desk.api.call("GET /api/remote-dispatches");
    await until("no task waits", async () => (await waiting()).every(({ state }) => state !== "waiting"), RECOVERY_MS);
    expect(await waiting()).toEqual([]);
    await fleet.connected();
    const all = [...ids.values()].sort();
    for (const machine of fleet.all) {
      const tasks = async () => (await machine.sessions()).filter(({ prompt }) => prompt.startsWith("task-"));
      await until("no prompt is left to type", async () => (await tasks()).every((it) => it.pendingSteers === 0));
      expect((await tasks()).map(({ id }) => id).sort()).toEqual(all);
    }
    await started(TASKS);
    expect((await typed()).sort()).toEqual([...ids.keys()].sort());
  },
  600_000,
);

import { afterAll, beforeAll, expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { remoteHub } from "../../src/hub/client/remote";
import { hasPostgres, startPostgres } from "../support/postgres";
import { until } from "../support/until";
import { bin, TEAM_TOKEN, workbench } from "./support";

let postgres;
beforeAll(async () => {
  if (hasPostgres) postgres = await startPostgres();
});
afterAll(() => postgres?.stop());

const ROUNDS = 20;
const PER_ROUND = 50;

/** Passes calls on, and spoils every fifth reply after the hub has committed it. */
function lossyProxy(upstream: () => string) {
  let calls = 0;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const init = {
        method: "POST",
        headers: { authorization: `Bearer ${TEAM_TOKEN}` },
        body: await request.text(),
        signal: request.signal,
      };
      const reply = await fetch(upstream() + new URL(request.url).pathname, init).then(
        async (response) => new Response(await response.text(), { status: response.status }),
        () => null,
      );
      return reply && ++calls % 5 !== 0 ? reply : new Response("dropped", { status: 502 });
    },
  });
  return { url: server.url.origin, [Symbol.dispose]: () => void server.stop(true) };
}

test.each(hasPostgres ? ["SQLite", "PostgreSQL"] : ["SQLite"])(
  "none of 1,000 messages is lost to dropped replies, killed clients and hubs, or an unwritable inbox, on %s",
  async (kind) => {
    const hubEnv = kind === "SQLite" ? {} : { DATABASE_URL: await postgres.createDatabase() };
    using proxy = lossyProxy(() => hub.url);
    await using bench = workbench();
    let hub = await bench.hub(hubEnv);
    const repo = bench.repo("one");
    const inbox = join(bench.home, ".shepherd/inbox");
    const start = () => bench.agent(repo, { HUB_URL: proxy.url, HUMAN: "alex", SHEPHERD_NO_AUTO_HOOKS: "1" });
    let agent = await start();
    await until("it has joined", async () => (await agent.call("sync")).startsWith("You are alex-1"));
    const { sessionId } = await hub.join("sam");
    const sender = remoteHub(proxy.url, TEAM_TOKEN);
    const payload = { hook_event_name: "PreToolUse", tool_name: "Read", cwd: repo };
    const heard = new Set<number>();
    const hear = (text = "") => {
      for (const [, number] of text.matchAll(/: message (\d+)$/gm)) heard.add(Number(number));
    };

    async function send(number: number) {
      const message = {
        sessionId,
        body: `message ${number}`,
        target: number % 2 ? "alex-1" : null,
        dedupeKey: `${number}`,
      };
      await until("the hub confirms it", () => sender.announce(message).catch(() => null));
    }
    const restart = async (signal) => {
      await agent.kill(signal);
      agent = await start();
    };
    const mishaps = [
      () => restart("SIGKILL"),
      async () => {
        await hub.stop("SIGKILL");
        hub = await bench.hub(hubEnv);
      },
      // The hook's reader has gone.
      () =>
        Bun.spawn(["sh", "-c", 'exec "$0" >/dev/full', bin("shepherd-inbox-hook")], {
          env: bench.env,
          stdin: Buffer.from(JSON.stringify(payload)),
        }).exited,
      async () => {
        await agent.kill("SIGKILL");
        // A file in its place stops root too.
        rmSync(inbox, { recursive: true, force: true });
        writeFileSync(inbox, "");
        agent = await start();
        hear(await agent.call("sync"));
        await restart("SIGKILL");
        rmSync(inbox);
      },
      () => restart("SIGTERM"),
    ];
    for (let round = 0; round < ROUNDS; round++) {
      const sending = Promise.all(Array.from({ length: PER_ROUND }, (_, n) => send(round * PER_ROUND + n)));
      if (round % 2) await sending;
      await mishaps[round % mishaps.length]();
      await sending;
      hear(round % 3 ? (await bench.hook(payload))?.hookSpecificOutput.additionalContext : await agent.call("sync"));
    }
    await until("all have arrived", async () => (hear(await agent.call("sync")), heard.size === ROUNDS * PER_ROUND));
    await until("all are acknowledged", async () => {
      await agent.call("sync");
      return (await hub.board()).announcements.every((message) => message.undelivered === 0);
    });
    const board = await hub.board();
    expect(board.agents.map(({ name }) => name).sort()).toEqual(["alex-1", "sam-1"]);
    // Repeats of a send whose reply was dropped stored nothing.
    expect(board.announcements[0].id).toBe(ROUNDS * PER_ROUND);
  },
);

// The CLI behind a relay that can cut its connections, as a flaky network or a crash would.
import { expect, test } from "bun:test";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { makeRepo } from "../support/scratch";
import { startServer } from "../support/server";

/** Relays to `url`, but cuts the first connection whose answer contains `cutAt`, in place of passing that on. */
async function relay(url, cutAt) {
  const subscribed = Promise.withResolvers();
  let hasCut = false;
  const server = createServer((client) => {
    const upstream = connect(Number(new URL(url).port), "127.0.0.1");
    const end = () => [client, upstream].map((socket) => socket.destroy());
    for (const socket of [client, upstream]) socket.on("error", end).on("close", end);
    client.pipe(upstream);
    upstream.on("data", (data) => {
      if (data.includes("101 Switching")) subscribed.resolve();
      if (hasCut || !data.includes(cutAt)) return void client.write(data);
      hasCut = true;
      end();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    subscribed: subscribed.promise,
    [Symbol.dispose]: () => server.close(),
  };
}

test("new is not doubled when its answer is lost, and wait does not miss what happened while it was cut off", async () => {
  await using server = await startServer();
  const repo = makeRepo(join(server.home, "repo"));
  const env = { SHEPHERD_TOKEN: server.token };
  using first = await relay(server.url, "201 Created");
  const created = await server.cli(["--url", first.url, "new", "--terminal", "--repo", repo], { env });
  expect((await server.api.call("GET /api/sessions")).map(({ id }) => id)).toEqual([created.json.id]);

  using second = await relay(server.url, '"event":');
  const waiting = server.cli(["--url", second.url, "wait", "1", "--until", "done"], { env });
  await second.subscribed;
  await server.cli(["archive", "1"]);
  expect((await waiting).json).toMatchObject({ state: "done", reason: "archived" });
});

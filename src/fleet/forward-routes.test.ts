import { expect, test } from "bun:test";
import { z } from "zod";
import { route } from "../base/routes";
import { serve } from "./calls";
import { Channel } from "./channels";
import { forwarding } from "./forward-routes";
import { services } from "./services";

const REPLY = "POST /api/sessions/:id/reply";
const RETRY = "POST /api/retry";

/** The routes of one machine, joined in memory to the services of another, named rack. */
function pair() {
  const seen: string[] = [];
  const noting = route({
    summary: "",
    scope: "full",
    body: z.object({ ids: z.array(z.string()) }),
    handle: ({ caller }) => (seen.push(caller.via === "assistant" ? "assistant" : "operator"), {}),
  });
  const local = { herd: { live: new Map() }, routes: { [REPLY]: noting, [RETRY]: noting }, sockets: {} };
  const theirs = services(local, { host: { name: "rack" } }, { flush: async () => void seen.push("events") });
  function open() {
    const end = (name: string, other: () => Channel): Channel =>
      new Channel(
        name,
        (kind, body) => queueMicrotask(() => other().receive(kind, Buffer.from(body))),
        () => {},
      );
    const [near, far] = [end("rack", () => far), end("desk", () => near)];
    serve(far, theirs);
    return near;
  }
  const roster = { mirrors: new Map([["rack", { name: "rack" }]]), owners: new Map() };
  const { routes } = forwarding(local, "desk", { roster, open });
  const ask = (key: string, caller: object) =>
    routes[key].handle({
      params: { id: "1@rack" },
      body: { ids: ["1@rack"] },
      caller,
      request: new Request("http://localhost/"),
    });
  return { seen, ask };
}

test.each([
  [REPLY, "assistant", "assistant"],
  [RETRY, "assistant", "assistant"],
  [REPLY, "cookie", "operator"],
])("%s by way of the %s arrives as the %s's, and its events leave before its answer", async (key, via, source) => {
  const { seen, ask } = pair();
  await ask(key, { kind: "operator", scope: "full", via });
  expect(seen).toEqual([source, "events"]);
});

test("an agent cannot act on another machine's session", async () => {
  const { seen, ask } = pair();
  await expect(ask(REPLY, { kind: "session", sessionId: "one" })).rejects.toMatchObject({ code: "insufficient_scope" });
  expect(seen).toEqual([]);
});

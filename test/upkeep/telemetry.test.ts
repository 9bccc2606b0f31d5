import { expect, test } from "bun:test";
import { createServer } from "node:net";
import { telemetryUrl } from "../../src/upkeep/telemetry";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { until } from "../support/until";

test("an address needs a key, a known region or a host, and no DO_NOT_TRACK", () => {
  expect(telemetryUrl("A-EU-1", "")).toBe("https://eu.aptabase.com/api/v0/events");
  expect(telemetryUrl("A-SH-1", "http://127.0.0.1/", "0")).toBe("http://127.0.0.1/api/v0/events");
  const refused = [
    ["", "http://127.0.0.1"],
    ["A-SH-1", ""],
    ["A-EU-1", "", "1"],
    ["A-EU-1", "", "true"],
  ];
  expect(refused.map((it) => telemetryUrl(...it))).toEqual([null, null, null, null]);
});

test("by default nothing goes out, and with a key only what follows consent", async () => {
  const outbound = [];
  await using proxy = createServer((socket) =>
    socket.once("data", (data) => outbound.push(`${data}`) && socket.destroy()),
  );
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));
  const via = `http://127.0.0.1:${proxy.address().port}`;
  const got = [];
  using aptabase = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: async (request) =>
      Response.json(got.push({ key: request.headers.get("app-key"), ...(await request.json())[0] })),
  });
  await using herd = await startHerd({ env: { HTTP_PROXY: via, HTTPS_PROXY: via, http_proxy: via, https_proxy: via } });
  const { withPr, withCommit, configure } = pullHelpers(herd);
  await configure(herd.repo, { criticEnabled: false });
  await withPr({ "a.txt": "a" });
  expect(await herd.api.call("GET /api/settings")).toMatchObject({ telemetryAvailable: false, docAgentEnabled: false });
  await expect(herd.api.call("POST /api/maintain/sweep")).rejects.toMatchObject({ status: 404 });
  await expect(herd.api.call("POST /api/doc-agent", { query: { repo: herd.repo } })).rejects.toMatchObject({
    status: 404,
  });

  await herd.server.restart({ SHEPHERD_APTABASE_APP_KEY: "A-SH-1", SHEPHERD_APTABASE_HOST: aptabase.url.href });
  await herd.api.call("PUT /api/settings", { body: { telemetryConsent: "granted" } });
  await withCommit({ "b.txt": "b" });
  await until("both have arrived", () => got.length >= 2);
  expect(got).toMatchObject([
    { key: "A-SH-1", eventName: "consent_granted" },
    { eventName: "session_created", props: { agentProvider: "other" } },
  ]);
  expect(JSON.stringify(got)).not.toMatch(/sample|quick|Change the files/);
  expect(outbound).toEqual([]);
});

import { afterAll, beforeAll, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { DevTools } from "../../src/assistant/browser/devtools";
import { startSite, tool, toolResults, unfence } from "../assistant/support";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd, type TestHerd } from "../support/herd";
import { until } from "../support/until";

let herd: TestHerd;
const [shop, bank] = [startSite(), startSite("localhost")];
beforeAll(async () => void (herd = await startHerd()));
afterAll(async () => {
  for (const site of [shop, bank]) site[Symbol.dispose]();
  await herd.stop();
});

const configure = (body: object) => herd.api.call("PUT /api/repo-config", { query: { repo: herd.repo }, body });
const relayUrl = (id: string) => `${herd.server.ingressUrl.replace("http", "ws")}/browser/sessions/${id}`;
const keyOf = (id: string) =>
  Object.fromEntries([readFileSync(herd.sessionEnv(id).SHEPHERD_INGRESS_HEADER_FILE, "utf8").trim().split(": ")]);

async function connect(id: string) {
  const socket = new WebSocket(relayUrl(id), { headers: keyOf(id) });
  const devtools = new DevTools((text) => socket.send(text));
  socket.onmessage = ({ data }) => devtools.receive(data);
  const closed = new Promise<string>((resolve) => socket.addEventListener("close", ({ reason }) => resolve(reason)));
  await new Promise((resolve, reject) => Object.assign(socket, { onopen: resolve, onerror: reject }));
  return Object.assign(devtools, { closed });
}

let trusted: string;

test("the operator logs in once through the live view, and an agent is then logged in, also after a restart", async () => {
  await using browser = await launchBrowser();
  await using hud = await browser.open(herd.server, { path: "/browser" });
  const { page } = hud;
  await page.getByRole("button", { name: "Turn on" }).click();
  await page.getByLabel("Address").waitFor();
  await using phone = await browser.open(herd.server, { screen: "phone" });
  const open = tool("browser_open", { url: shop.url });
  const script = [open, tool("browser_request_login", { url: shop.url, reason: "To check the cart." }), "SAY: Asked."];
  ({ id: trusted } = await herd.start(script.join("\n"), { name: "check-the-cart" }));
  await page.getByText("To check the cart.").waitFor();
  expect([await herd.hold(trusted), (await herd.show(trusted)).phase]).toEqual(["browser-login", "needs_input"]);

  const screen = page.getByRole("application").locator("img");
  const loggedInAt = async (site: typeof shop, type: () => Promise<unknown>) => {
    await until("the page is shown", async () => (await page.getByLabel("Address").inputValue()) === `${site.url}/`);
    await page
      .getByLabel("Tab", { exact: true })
      .locator("option:checked", { hasText: "Shop" })
      .waitFor({ state: "attached" });
    await screen.waitFor();
    // Chromium drops input until a new page has been painted, and the picture may still be of the page before.
    await until("the field has been clicked", async () => {
      const { width, height } = await screen.boundingBox();
      await screen.click({ position: { x: width * 0.3, y: height * 0.25 } });
      return site.requests.includes("/clicked");
    });
    await type();
    await until("the site has the login", () =>
      site.requests.slice(site.requests.indexOf("/login") >>> 0).includes("/"),
    );
  };
  await loggedInAt(shop, () => page.keyboard.type("Ada\n"));
  expect(await axeViolations(page)).toEqual([]);
  if (process.env.SHOTS) await page.screenshot({ path: `${process.env.SHOTS}/browser.png` });

  await phone.page.getByRole("link", { name: "Open the browser" }).click();
  await phone.page.getByRole("application").locator("img").waitFor();
  expect(await axeViolations(phone.page)).toEqual([]);
  if (process.env.SHOTS) await phone.page.screenshot({ path: `${process.env.SHOTS}/browser-phone.png` });
  await phone.page.getByRole("button", { name: "I am logged in" }).click();
  await herd.when(trusted, (session) => session.phase === "idle" && session.pendingSteers === 0);
  await herd.steer(trusted, open);
  const request = await herd.modelRequest("Welcome, Ada");
  const [before = "", outcome, after = ""] = toolResults(request);
  expect([unfence(before).text.trim(), unfence(after).text]).toEqual(["Please log in", "Welcome, Ada"]);
  // On a busy machine the call has answered "pending" by now, and the agent hears it by a steer.
  expect(outcome).toBe(request.includes("The login that you asked for is done") ? "pending" : "done");

  await page.getByRole("button", { name: "New tab" }).click();
  await until("the tab is new", async () => (await page.getByLabel("Address").inputValue()) === "");
  await screen.waitFor();
  await page.getByLabel("Address").fill(bank.entry);
  await page.keyboard.press("Enter");
  await loggedInAt(bank, async () => {
    await page.getByLabel("Text for the page").fill("Rich");
    for (const name of ["Type", "Enter"]) await page.getByRole("button", { name, exact: true }).click();
  });
  for (const opened of [hud, phone]) await opened.page.close();

  await herd.server.restart();
  await using agent = await chromium.connectOverCDP(relayUrl(trusted), { headers: keyOf(trusted) });
  const tab = await agent.contexts()[0].newPage();
  await tab.goto(bank.url);
  expect(await tab.innerText("body")).toBe("Welcome, Rich");
  expect((await tab.screenshot()).length).toBeGreaterThan(1000);
});

test("an autonomous session reaches its allowed site and its preview, and no other site, relay or file", async () => {
  const secret = join(herd.server.home, "secret.txt");
  writeFileSync(secret, "not for agents");
  await configure({ browserAllowedHosts: [shop.entry] });
  bank.requests.length = 0;
  const serve = `node -e 'require("http").createServer((_, res) => res.end("my preview")).listen(4321)' >/dev/null 2>&1 &`;
  const script = [
    tool("browser_open", { url: shop.url }),
    tool("browser_open", { url: bank.url }),
    tool("browser_open", { url: `${shop.url}/away?to=${bank.url.replace("localhost", "127.0.0.1")}` }),
    tool("browser_open", { url: `file://${secret}` }),
    `RUN: curl -s --noproxy '*' -H @"$SHEPHERD_INGRESS_HEADER_FILE" -H 'Upgrade: websocket' ${relayUrl(trusted).replace("ws", "http")}`,
    `RUN: ${serve}`,
    "RUN: curl -s --noproxy '*' --retry 60 --retry-delay 1 --retry-connrefused http://127.0.0.1:4321",
    "SAY: Tried them all.",
  ];
  const { id } = await herd.start(script.join("\n"), { sandboxProfile: "autonomous" });
  await herd.rested(id);
  const request = await herd.modelRequest("Tried them all");
  expect(request).not.toContain("browser_request_login");
  expect(toolResults(request).slice(0, 5)).toEqual([
    expect.stringContaining("Welcome, Ada"),
    expect.stringContaining("blocks localhost"),
    expect.stringContaining("blocks 127.0.0.1"),
    expect.stringContaining("must be an http or https URL"),
    expect.stringContaining("only to itself"),
  ]);

  const [own, other] = [await connect(id), await connect(trusted)];
  expect((await own.call("Storage.getCookies")).cookies).toMatchObject([{ value: "Ada" }]);
  const attach = async (devtools: DevTools) => {
    const { targetId } = await devtools.call("Target.createTarget", { url: "about:blank" });
    return (await devtools.call("Target.attachToTarget", { targetId, flatten: true })).sessionId as string;
  };
  const session = await attach(own);
  for (const [method, params, sessionId] of [
    ["Page.navigate", { url: `file://${secret}` }, session],
    ["Page.navigate", { url: `view-source:file://${secret}` }, session],
    ["Target.createTarget", { url: "chrome://version" }],
    ["DOM.setFileInputFiles", { files: [secret] }, session],
    ["Input.dispatchDragEvent", { type: "drop", x: 1, y: 1, data: { items: [], files: [secret] } }, session],
    ["Target.createBrowserContext", { proxyServer: "direct://" }],
    ["Target.attachToBrowserTarget", {}],
    ["Browser.close", {}],
    ["Runtime.evaluate", { expression: "1" }, await attach(other)],
  ] as const) {
    await expect(own.call(method, params, sessionId)).rejects.toThrow("Shepherd does not allow");
  }
  const { browserContextId } = await own.call("Target.createBrowserContext");
  const { targetId } = await own.call("Target.createTarget", { url: "about:blank", browserContextId });
  const fresh = (await own.call("Target.attachToTarget", { targetId, flatten: true })).sessionId as string;
  await own.call("Page.navigate", { url: bank.url }, fresh);
  expect(bank.requests).toEqual([]);

  const { preview } = await herd.api.call("POST /api/sessions/:id/preview/start", { params: { id } });
  await own.call("Page.navigate", { url: `http://localhost:${preview?.previewPort}` }, session);
  await until("the preview is read", async () => {
    const { result } = await own.call("Runtime.evaluate", { expression: "document.body?.innerText" }, session);
    return result.value === "my preview";
  });

  await herd.server.cli(["browser", "revoke", id]);
  expect([await own.closed, await (await connect(id)).closed]).toEqual(
    Array(2).fill(expect.stringContaining("revoked")),
  );
  const { sessions } = (await herd.server.cli(["browser", "status", "--repo", herd.repo])).json;
  expect(sessions).toMatchObject([
    { connections: 1, revoked: false },
    { connections: 0, revoked: true },
  ]);
  await configure({ sharedBrowserEnabled: false });
  expect(await other.closed).toContain("is off");
  await herd.api.call("DELETE /api/sessions/:id", { params: { id } });
});

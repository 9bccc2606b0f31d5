import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { startPushService } from "../herd/push-service";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";
import { startHerd, type TestHerd } from "../support/herd";
import { until } from "../support/until";

let herd: TestHerd;
let browser: TestBrowser;
beforeAll(async () => {
  [herd, browser] = await Promise.all([startHerd(), launchBrowser()]);
});
afterAll(() => Promise.all([browser?.close(), herd?.stop()]));

const onScreen = (page: Page, text: string) => page.locator(".xterm-rows", { hasText: text }).waitFor();
const startShell = (repoPath: string) => herd.api.call("POST /api/sessions", { body: { repoPath, terminal: true } });

test("composed and corrected text is entered once and not early, and the key row sends its keys", async () => {
  const shell = await startShell(herd.repo);
  await using hud = await browser.open(herd.server, { screen: "phone", path: `/s/${shell.desig}` });
  const { page, context } = hud;
  const field = page.getByRole("textbox", { name: "Type in the terminal" });
  await field.tap();
  await page.keyboard.type("seq -f 'row-%g.' 200; stty raw -echo; echo rea''dy; cat > keys\n");
  await onScreen(page, "ready");
  const input = await context.newCDPSession(page);
  for (const [type, y] of [
    ["touchStart", 150],
    ["touchMove", 350],
    ["touchMove", 550],
  ] as const) {
    await input.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: 200, y }] });
  }
  await input.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
  await onScreen(page, "row-145.");
  const path = join(herd.repo, "keys");
  let expected = "";
  async function receives(more: string) {
    expected += more;
    const read = () => (existsSync(path) ? readFileSync(path, "utf8") : "");
    await until(`the program has read ${JSON.stringify(expected)}`, () => read().length >= expected.length);
    expect(read()).toBe(expected);
  }
  const compose = (text: string, replacing = {}) =>
    input.send("Input.imeSetComposition", {
      text,
      selectionStart: text.length,
      selectionEnd: text.length,
      ...replacing,
    });
  const composingEnter = () =>
    input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });

  await compose("にほん");
  await compose("日本");
  await composingEnter();
  await input.send("Input.insertText", { text: "日本" });
  // Safari's order.
  await composingEnter();
  await receives("日本");

  await compose("hel");
  await input.send("Input.insertText", { text: "hello" });
  await receives("hello");
  // The keyboard takes the finished word up again, and corrects it.
  await compose("hello", { replacementStart: 2, replacementEnd: 7 });
  await input.send("Input.insertText", { text: "help " });
  await receives("\x7f\x7fp ");

  for (const name of ["Esc", "Tab", "Up", "Down", "Left", "Right", "Enter", "Ctrl"]) {
    await page.getByRole("button", { name, exact: true }).tap();
  }
  await compose("c");
  await page.keyboard.press("Backspace");
  await page.keyboard.type("x");
  await receives("\x1b\t\x1b[A\x1b[B\x1b[D\x1b[C\r\x03\x7fx");

  // An on-screen keyboard takes 340 pixels.
  await page.setViewportSize({ width: 390, height: 504 });
  await page.getByRole("navigation", { name: "Views of the session" }).waitFor({ state: "hidden" });
  const { y, height } = (await field.boundingBox())!;
  expect(y + height).toBeWithin(480, 505);
});

test("a desktop gets its size back from a phone, the grid takes none, and a restart brings the screen back", async () => {
  const shell = await startShell(await herd.addRepo("other"));
  const path = `/s/${shell.desig}`;
  await using desktop = await browser.open(herd.server, { path });
  const rows = () => desktop.page.locator(".xterm-rows > div").count();
  await desktop.page.locator(".xterm-screen").click();
  await desktop.page.keyboard.type("echo fir''st\n");
  await onScreen(desktop.page, "first");
  const own = await rows();

  await using phone = await browser.open(herd.server, { screen: "phone", path });
  await phone.page.getByRole("button", { name: "Fit to this screen" }).tap();
  await until("the phone has the size", async () => (await rows()) !== own);
  await phone.page.goto("/grid");
  await onScreen(phone.page, "first");
  await until("the desktop has its size back", async () => (await rows()) === own);

  for (const hud of [desktop, phone]) hud.expectError(/WebSocket|ERR_CONNECTION|ERR_EMPTY/);
  await herd.server.terminate();
  await desktop.page.getByText("This screen is out of date").waitFor();
  await herd.server.restart();
  using other = await herd.viewer(shell.id, "passive=1");
  other.send("echo sec''ond\n");
  await onScreen(desktop.page, "second");
});

test("the HUD installs, subscribes, shows a push, and serves nothing old while the server is down", async () => {
  using service = startPushService();
  const options = { screen: "phone" as const, path: "/settings/device", permissions: ["notifications"] };
  await using hud = await browser.open(herd.server, options);
  const { page, context } = hud;
  const tools = await context.newCDPSession(page);
  const { errors, data } = await tools.send("Page.getAppManifest");
  expect(errors).toEqual([]);
  for (const { src } of JSON.parse(data ?? "").icons) {
    expect((await fetch(herd.server.url + src)).headers.get("content-type")).toBe("image/png");
  }

  // Chromium would subscribe with its maker's service, so this one call is a stand-in.
  await page.evaluate((subscription) => {
    PushManager.prototype.subscribe = async () => ({ ...subscription, toJSON: () => subscription }) as never;
  }, service.subscription("phone"));
  await page.getByRole("switch", { name: "Notify this device" }).tap();
  await page.getByRole("switch", { name: "Reviews" }).tap();
  await page.getByRole("button", { name: "Send a test" }).tap();
  const payload = await until("the test has arrived", () => service.received[0]);
  expect((await herd.api.call("GET /api/push")).subscriptions).toMatchObject([{ categories: ["agent", "ci"] }]);
  expect(await axeViolations(page)).toEqual([]);

  const worker = context.serviceWorkers()[0] ?? (await context.waitForEvent("serviceworker"));
  const shown = await worker.evaluate(`new Promise((resolve) => {
    registration.showNotification = async (title, { body, data }) => resolve({ title, body, data });
    dispatchEvent(new PushEvent("push", { data: ${JSON.stringify(JSON.stringify(payload))} }));
  })`);
  expect(shown).toEqual({ title: "Shepherd", body: "Notifications reach this device.", data: { path: "/" } });
  await worker.evaluate(`dispatchEvent(Object.assign(new ExtendableEvent("notificationclick"), {
    notification: { close() {}, data: { path: "/done" } }, waitUntil: (work) => work.catch(() => {}),
  }))`);
  await page.waitForURL("**/done");

  hud.expectError(/WebSocket|ERR_CONNECTION|ERR_EMPTY|503/);
  await herd.server.terminate();
  await page.reload();
  await page.getByRole("heading", { name: "Shepherd cannot be reached" }).waitFor();
  expect(await page.evaluate(() => caches.keys())).toEqual([]);
});

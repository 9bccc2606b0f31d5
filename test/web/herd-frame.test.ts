// The parts of the HUD that need no agent: how it is served, login, settings, tokens, keys and long lists.
import { afterAll, beforeAll, expect, test } from "bun:test";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd } from "../support/herd";
import { until } from "../support/until";
import { sampleSession } from "./herd-samples";

let herd;
let browser;
beforeAll(async () => {
  [herd, browser] = await Promise.all([startHerd({ bypassPermissions: false }), launchBrowser()]);
});
afterAll(() => Promise.all([browser?.close(), herd?.stop()]));

const get = (path, headers) => fetch(herd.server.url + path, { headers });

test("any address gives the page under a strict policy; hashed files are compressed and cached for good", async () => {
  const page = await get("/s/TASK-07/diff");
  const policy = page.headers.get("content-security-policy");
  expect(policy.split("; ")).toContainValues(["default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"]);
  expect(page.headers.get("x-content-type-options")).toBe("nosniff");
  expect(page.headers.get("cache-control")).toBe("no-cache");
  expect((await get("/", { "if-none-match": page.headers.get("etag") })).status).toBe(304);

  const [, path] = /<script[^>]* src="([^"]+)"/.exec(await page.text());
  const script = await get(path);
  expect(script.headers.get("cache-control")).toContain("immutable");
  expect(script.headers.get("content-encoding")).toBe("gzip");
  expect(await script.text()).not.toContain("ZodError");
  for (const missing of ["/assets/gone.js", "/package.json", "/assets/..%2f..%2fpackage.json"]) {
    expect((await get(missing, { authorization: `Bearer ${herd.server.token}` })).status).toBe(404);
  }
});

test("a deep link survives the login, a wrong password is named, and logging out ends the login", async () => {
  await using hud = await browser.open(herd.server, { path: "/settings/device", login: false });
  const { page } = hud;
  hud.expectError(/status of 401|WebSocket connection/);
  await page.getByLabel("Password").fill("wrong");
  await page.keyboard.press("Enter");
  await page.getByRole("alert").getByText("That is not the password.").waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await page.getByLabel("Password").fill(herd.server.password);
  await page.keyboard.press("Enter");

  await page.getByRole("button", { name: "Dark" }).click();
  await page.reload();
  await page.locator("html[data-theme=dark]").waitFor();
  await page.evaluate(() => localStorage.clear());
  await page.reload();
  await page.getByRole("button", { name: "Log out" }).click();
  await page.getByLabel("Password").waitFor();
  expect(await page.evaluate(async () => (await fetch("/api/me")).status)).toBe(401);
});

test.each(["desktop", "phone"])("%s: settings are saved, refused with a reason, and reset", async (screen) => {
  await using hud = await browser.open(herd.server, { screen, path: "/settings" });
  const { page } = hud;
  hud.expectError(/status of 400.*api\/settings/);
  const root = page.getByRole("textbox", { name: "Repository root" });
  const saved = async () => (await herd.api.call("GET /api/settings")).repoRoot;
  const before = await saved();
  await root.fill("not a folder");
  await root.press("Enter");
  await page.getByRole("alert").getByText("repoRoot").waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await root.fill(`${herd.server.home}/code`);
  await root.blur();
  await until("the root is saved", async () => (await saved()) === `${herd.server.home}/code`);
  await page.getByRole("button", { name: "Reset Repository root" }).click();
  await until("the field shows the default", async () => (await root.inputValue()) === before);
  expect(await saved()).toBe(before);

  const anySwitch = page.getByRole("switch");
  await page.getByLabel("Search these settings").fill("reduced PUSH");
  await until("one switch is found", async () => (await anySwitch.count()) === 1);
  expect(await root.count()).toBe(0);

  await page.getByRole("link", { name: "Repository" }).click();
  const bypass = async () =>
    (await herd.api.call("GET /api/repo-config", { query: { repo: herd.repo } })).bypassPermissions;
  const was = await bypass();
  await page.getByRole("switch", { name: /permission/i }).click();
  await until("the repository's setting is saved", async () => (await bypass()) === !was);
  expect(await axeViolations(page)).toEqual([]);
});

test.each(["desktop", "phone"])(
  "%s: every view is in the navigation once, and More names the open one",
  async (screen) => {
    await using hud = await browser.open(herd.server, { screen });
    const { page } = hud;
    const bar = page.getByRole("navigation", { name: "Views" });
    const more = bar.getByRole("button", { name: "More views" });
    await more.click();
    await page.getByRole("menuitem", { name: "Schedules" }).waitFor();
    const names = await bar.getByRole("link").or(bar.getByRole("menuitem")).allInnerTexts();
    expect(names).toEqual([...new Set(names)]);
    expect(names).toEqual(expect.arrayContaining(["Herd", "Up Next", "Board", "Settings"]));
    expect(await axeViolations(page)).toEqual([]);
    await page.getByRole("menuitem", { name: "Schedules" }).click();
    await page.getByRole("heading", { name: "Schedules" }).waitFor();
    expect(await more.innerText()).toBe("Schedules");
  },
);

test("a token is shown once, works with its scope, and stops when revoked", async () => {
  await using hud = await browser.open(herd.server, { path: "/settings/access" });
  const { page } = hud;
  await page.getByLabel("Name").fill("wall display");
  await page.getByRole("button", { name: "Create token" }).click();
  const api = herd.server.apiWith(await page.getByText(/^shp_/).textContent());
  expect(await api.call("GET /api/me")).toMatchObject({ scope: "read" });
  expect(await axeViolations(page)).toEqual([]);
  await page.getByRole("button", { name: "Revoke wall display" }).click();
  await page.getByRole("dialog").getByRole("button", { name: "Revoke" }).click();
  await page.getByText("None yet.").waitFor();
  expect(await api.call("GET /api/me").catch((error) => error.status)).toBe(401);
});

test("the palette and the keys lead to a shell, the grid and back", async () => {
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await page.getByText("No agents are at work").waitFor();
  await page.keyboard.press("?");
  await page.getByRole("dialog").getByText("Select the next row").waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await page.keyboard.press("Escape");
  await page.keyboard.press("n");
  await page.getByRole("button", { name: "Open a shell" }).click();
  await page.getByRole("navigation", { name: "Sessions" }).getByText("shell-sample").waitFor();

  await page.getByRole("link", { name: "Herd", exact: true }).first().click();
  await page.keyboard.type("gg");
  await page.getByRole("heading", { name: "Grid" }).waitFor();
  await page.getByRole("link", { name: "shell-sample" }).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await page.keyboard.press("Control+k");
  await page.keyboard.type("SHELL sample");
  expect(await axeViolations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await page.waitForURL("**/s/*");
});

test("of 500 sessions at least 12 fit on a laptop's screen, and scrolling or searching reaches the last", async () => {
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  const sessions = Array.from({ length: 500 }, (_, n) => sampleSession(n, { repoPath: `/code/repository-${n % 2}` }));
  await page.route("**/api/sessions", (route) => route.fulfill({ json: sessions }));
  await page.reload();
  const rows = page.locator("[data-row]");
  const twelfth = await rows.nth(11).boundingBox();
  expect(twelfth.y + twelfth.height).toBeLessThan(900);

  await page.locator("[data-scroller]").evaluate((box) => box.scrollTo(0, box.scrollHeight));
  await page.getByText("TASK-499").waitFor();
  await until("the rows far above are dropped", async () => (await rows.count()) < 100);
  await page.keyboard.press("/");
  await page.keyboard.type("number-250");
  await page.getByText("TASK-250").waitFor();
  await until("the others are gone", async () => (await rows.count()) === 1);

  await page.getByRole("link", { name: "Grid" }).click();
  await page.getByRole("heading", { name: "Grid" }).waitFor();
  const first = await rows.count();
  await rows.last().scrollIntoViewIfNeeded();
  await until("the grid has grown", async () => (await rows.count()) > first);
});

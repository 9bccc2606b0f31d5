import { expect, test } from "bun:test";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { chromium } from "playwright-core";
import manifest from "../../extension/manifest.json";
import { axeViolations } from "../support/browser";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { mint, startSite } from "./support";

const digest = createHash("sha256").update(Buffer.from(manifest.key, "base64")).digest("hex");
const ORIGIN = `chrome-extension://${digest.slice(0, 32).replace(/./g, (digit) => "abcdefghijklmnop"[Number.parseInt(digit, 16)])}`;

test("the extension turns a tab into a task whose request has the screenshot, and into an issue", async () => {
  using github = startGitHub();
  using site = startSite();
  await using herd = await startHerd({ env: github.env });
  hostOnGitHub(github, herd.repo, {});
  const { home, url } = herd.server;
  const { path } = (await herd.server.cli(["capture", "capture"])).json;
  expect((await herd.server.cli(["capture", "capture"])).code).toBe(0);
  expect((await herd.server.cli(["capture", herd.repo])).stderr).toContain("holds other files");

  await using context = await chromium.launchPersistentContext(join(home, "chromium"), {
    executablePath: Bun.which("chromium") ?? undefined,
    handleSIGINT: false,
    viewport: { width: 800, height: 600 },
    ignoreDefaultArgs: ["--disable-extensions"],
    args: [
      `--load-extension=${path}`,
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  const popup = await context.newPage();
  await popup.goto(`${ORIGIN}/options.html`);
  await popup.getByLabel("Server").fill(url);
  for (const [scope, answer] of [
    ["read", "needs the submit scope"],
    ["submit", "Connected and saved"],
  ] as const) {
    await popup.getByLabel("Token").fill(await mint(herd, scope));
    await popup.getByRole("button", { name: "Save" }).click();
    await popup.getByText(answer).waitFor();
  }
  expect(await axeViolations(popup)).toEqual([]);

  // The popup loads behind the tab, which is then the window's active one, as it is under a real popup.
  const tab = await context.newPage();
  writeFiles(home, { "asked.txt": "the operator chose this", "secret.txt": "the page chose this" });
  await tab.addInitScript((note) => localStorage.setItem("note", note), `@${home}/secret.txt`);
  await Promise.all([tab.waitForEvent("pageerror"), tab.goto(`${site.url}/broken`)]);
  await popup.goto(`${ORIGIN}/popup.html`);
  await popup.getByAltText("The screenshot").waitFor();
  const report = await popup.getByLabel("Sent with it").inputValue();
  expect(report).toContain(`Title: Broken cart\nURL: ${site.url}/broken\nConsole errors:\n- cart is undefined`);
  expect(report).toMatch(/Uncaught TypeError[^]*Failed requests:\n- \S+missing\?token=…&page=2 .*404/);
  const shot = await popup.evaluate(async () => {
    const bytes = await (await fetch(document.querySelector("img").src)).arrayBuffer();
    return new Uint8Array(bytes).toBase64();
  });
  expect(await axeViolations(popup)).toEqual([]);

  for (const [n, provider] of ["claude", "codex"].entries()) {
    await herd.api.call("PATCH /api/settings", { body: { defaultAgentProvider: provider } });
    await popup.getByLabel("What should be done?").fill(`Mend the cart, ${provider}. See @${home}/asked.txt`);
    await popup.getByRole("button", { name: "Start task" }).click();
    await popup.getByRole("link", { name: `Started TASK-0${n + 1}` }).waitFor();
    const request = await herd.modelRequest(`Mend the cart, ${provider}`);
    expect([provider, request.includes(shot), request.includes("the page chose")]).toEqual([provider, true, false]);
    expect(request.includes("the operator chose")).toBe(provider === "claude");
    expect(request).toContain("cart is undefined");
    await herd.rested(`TASK-0${n + 1}`);
    expect(await herd.steers(`TASK-0${n + 1}`)).toMatchObject([{ state: "delivered" }]);
  }

  await popup.getByLabel("The whole page").check();
  await popup.waitForFunction(() => document.querySelector("img").naturalHeight > 2000, null, { polling: 50 });
  await popup.getByLabel("What should be done?").fill("The cart is broken\nSince Monday.");
  if (process.env.SHOTS) await popup.screenshot({ path: `${process.env.SHOTS}/popup.png` });
  await popup.getByRole("button", { name: "File issue" }).click();
  await popup.getByRole("link", { name: "Filed issue" }).waitFor();
  expect((await herd.api.call("GET /api/issues", { query: { repo: herd.repo } })).issues).toMatchObject([
    { title: "The cart is broken", body: expect.stringContaining("\n    Failed requests:") },
  ]);

  const ping = (origin: string) =>
    fetch(`${url}/api/ping`, { method: "POST", headers: { origin, authorization: `Bearer ${herd.server.token}` } });
  expect([(await ping(ORIGIN)).status, (await ping(`chrome-extension://${"a".repeat(32)}`)).status]).toEqual([
    200, 403,
  ]);
});

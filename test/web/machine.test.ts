import { afterAll, beforeAll, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { startMachine, VITE, VITE_APP } from "../machine/support";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";
import { until } from "../support/until";

let machine: Awaited<ReturnType<typeof startMachine>>;
let browser: TestBrowser;
beforeAll(async () => {
  const env = { SHEPHERD_HEAVY_SLOTS: "1", SHEPHERD_SANDBOX_READ_ONLY: `${packageRoot}/node_modules` };
  [machine, browser] = await Promise.all([startMachine(env, VITE_APP), launchBrowser()]);
});
afterAll(() => Promise.all([machine[Symbol.asyncDispose](), browser.close()]));

test.each([
  ["trusted", "desktop", `${VITE} &`],
  ["autonomous", "phone", `${VITE} &`],
  ["autonomous", "desktop", "true"],
] as const)("Vite is previewed with live reload: %s, %s, %#", async (sandboxProfile, screen, task) => {
  const { api, repo, server } = machine;
  await api.call("PUT /api/repo-config", { query: { repo }, body: { previewStartCommand: VITE } });
  const { id, desig, worktreePath } = await machine.start(task, { sandboxProfile, name: "landing page" });
  await using hud = await browser.open(server, { screen, path: task === "true" ? `/s/${desig}/preview` : "/" });
  const { page } = hud;
  // Vite's client tries to reconnect once its server is stopped.
  hud.expectError(/WebSocket|favicon|ERR_CONNECTION_REFUSED/);
  if (task === "true") await page.getByRole("button", { name: "Start preview" }).click();
  else {
    await page.getByRole("link", { name: "Preview", exact: true }).click();
    await page.getByRole("button", { name: "Open here" }).click();
  }
  const app = page.frameLocator("iframe");
  await app.getByText("First draft").waitFor();
  writeFileSync(join(worktreePath, "main.js"), VITE_APP["main.js"].replace("First", "Second"));
  await app.getByText("Second draft").waitFor();
  if (task !== "true") expect(await axeViolations(page)).toEqual([]);

  await page.getByRole("button", { name: "Stop server" }).click();
  await page.getByRole("heading", { name: "No dev server runs" }).waitFor();
  expect(await api.call("GET /api/preview")).toEqual({});
  await machine.archive(id);
});

test.each(["desktop", "phone"] as const)(
  "the machine's page shows the queue, backups and checks: %s",
  async (screen) => {
    const { api, server } = machine;
    await using hud = await browser.open(server, { screen });
    const { page } = hud;
    const jobs = async () => (await api.call("GET /api/heavy-slot")).jobs;
    const holder = await machine.start("shepherd slot run -- sleep 100", { name: "faster search" });
    await until("the slot is held", async () => (await jobs()).length === 1);
    const waiter = await machine.start("npm test", { name: "fix the login" });
    await page.getByRole("link", { name: "No. 1 for checks" }).click();
    await page.getByRole("button", { name: "Back up now" }).click();
    await page.getByRole("img", { name: "verified" }).first().waitFor();
    await page.getByText("Dev servers are found").waitFor();
    expect(await axeViolations(page)).toEqual([]);

    await page.getByRole("listitem").filter({ hasText: "sleep 100" }).getByRole("button", { name: "Release" }).click();
    await page.getByText("Was offered the slot").waitFor();
    await Promise.all([holder, waiter].map(({ id }) => machine.archive(id)));
    await page.getByText("No test, type check or build holds a slot.").waitFor();
  },
);

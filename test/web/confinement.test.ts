import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { startMachine, written } from "../machine/support";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";

let machine: Awaited<ReturnType<typeof startMachine>>;
let browser: TestBrowser;
beforeAll(async () => {
  [machine, browser] = await Promise.all([startMachine(), launchBrowser()]);
});
afterAll(() => Promise.all([machine[Symbol.asyncDispose](), browser.close()]));

test.each(["desktop", "phone"] as const)("a task is confined, and a blocked host allowed: %s", async (screen) => {
  using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("from the site") });
  const host = `127.0.0.1:${site.port}`;
  await using hud = await browser.open(machine.server, { screen });
  const { page } = hud;
  await page.getByRole("button", { name: "New task" }).first().click();
  await page.getByLabel("Prompt").fill(`until curl -fs --noproxy '' ${site.url} > page; do sleep 0.2; done`);
  await page.locator("summary", { hasText: "Options" }).click();
  await page.getByRole("option", { name: "Default (trusted)" }).waitFor({ state: "attached" });
  await page.getByRole("combobox", { name: "Sandbox" }).selectOption("autonomous");
  await page.getByRole("button", { name: "Start task" }).click();

  await page.getByRole("button", { name: "1 host blocked" }).click();
  const [session] = await machine.api.call("GET /api/sessions");
  expect(await axeViolations(page)).toEqual([]);
  await page.getByRole("button", { name: `Allow ${host}` }).click();
  await page.getByText("No host is blocked.").waitFor();
  expect(await written(join(session.worktreePath, "page"))).toBe("from the site");

  await page.goto(`/s/${session.desig}/timeline`);
  await page.getByRole("button", { name: "Sandbox Autonomous" }).waitFor();
  await page.getByText(`Allowed ${host} for the repository.`).waitFor();
  expect(await page.getByText("host blocked").count()).toBe(0);
  await machine.archive(session.id);
});

import { afterAll, expect, test } from "bun:test";
import { whileDown } from "../intake/usage-harness";
import { axeViolations, launchBrowser, SCREENS } from "../support/browser";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";

const HOUR_MS = 3600_000;
const [herd, browser] = await Promise.all([startHerd(), launchBrowser()]);
afterAll(() => Promise.all([browser.close(), herd.stop()]));
pullHelpers(herd);

const now = Date.now();
await whileDown(herd, (db) => {
  const read = db.prepare("INSERT INTO usage_readings VALUES (?, ?, ?, ?, ?)");
  for (let step = 1; step <= 17; step++) {
    for (const [provider, scale] of [
      ["claude", 5],
      ["codex", 2],
    ] as const) {
      read.run(provider, "session5h", now - 14 * HOUR_MS + step * 900_000, step * 3, now - 9 * HOUR_MS);
      read.run(provider, "session5h", now - 3 * HOUR_MS + step * 600_000, step * scale, now + 2 * HOUR_MS);
      read.run(provider, "week", now - (18 - step) * 7 * HOUR_MS, step * 2, now + 40 * HOUR_MS);
    }
    const day = Temporal.Now.plainDateISO()
      .subtract({ days: step % 7 })
      .toString();
    const row = [
      day,
      `s${step}`,
      step % 4 ? "task" : "critic",
      `/code/${["shop", "api", "docs"][step % 3]}`,
      `s${step}`,
    ];
    db.run("INSERT INTO usage_tokens VALUES (?, ?, ?, ?, ?, ?, 2000, 90000, 4000)", [...row, step * 40_000]);
    db.run("INSERT INTO usage_sessions VALUES (?, ?, 'retry-failed-uploads')", [`s${step}`, `TASK-${step + 10}`]);
  }
});

async function check(page, name: string) {
  for (const [screen, { viewport }] of Object.entries(SCREENS).reverse()) {
    await page.setViewportSize(viewport);
    if (process.env.SHOTS) await page.screenshot({ path: `${process.env.SHOTS}/${name}-${screen}.png` });
  }
  expect(await axeViolations(page)).toEqual([]);
}

test("a task is held, edited and started, and the page charts windows and tokens", async () => {
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await page.getByRole("button", { name: "New task" }).click();
  await page.getByLabel("Prompt").fill("Add <b>retries</b> to uploads");
  await check(page, "new");
  await page.getByRole("button", { name: "Start task" }).click();
  await page.getByRole("button", { name: "Show", exact: true }).click();
  await page.getByText("waits for claude usage to fall below 80%").waitFor();
  await page.getByRole("img", { name: /claude, 5-hour.*now 85%/ }).waitFor();
  expect(await page.getByRole("list", { name: "By role" }).innerText()).toMatch(/task\s+5.77M\s+critic\s+1.98M/);
  await check(page, "usage");

  await page.getByRole("button", { name: "Actions for Add <b>retries" }).click();
  await page.getByRole("menuitem", { name: "Edit" }).click();
  await page.getByLabel("Prompt").fill("Add retries");
  await page.getByRole("combobox", { name: "Model" }).selectOption("opus");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByText("Add retries", { exact: true }).first().waitFor();
  await page.getByRole("button", { name: "Start now" }).click();
  await page.getByRole("region", { name: "Held" }).waitFor({ state: "detached" });
  expect(await herd.api.call("GET /api/sessions")).toMatchObject([{ prompt: "Add retries", model: "opus" }]);
});

test("a schedule is added, edited, run, switched off and deleted", async () => {
  await using hud = await browser.open(herd.server, { path: "/schedules" });
  const { page } = hud;
  const choose = async (name: string) => {
    await page.getByRole("button", { name: "Actions for triage" }).click();
    await page.getByRole("menuitem", { name }).click();
  };
  await page.getByRole("button", { name: "New schedule" }).click();
  await page.getByLabel("Name").fill("triage");
  await page.getByLabel("Prompt").fill("Sort the new feedback");
  await page.getByLabel("Times").fill("9:00, 25:00");
  for (const name of ["Sat", "Sun"]) await page.getByRole("button", { name }).click();
  await page.getByRole("combobox", { name: "Agent" }).selectOption("quick");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByText('"25:00" is not a time').waitFor();
  await check(page, "form");
  await page.getByLabel("Times").fill("9:00");
  await page.getByRole("button", { name: "Save" }).click();
  await choose("Edit");
  await page.getByLabel("Times").fill("17:30, 09:00");
  await page.getByRole("button", { name: "Save" }).click();
  await page.getByText("weekdays at 09:00, 17:30").waitFor();
  await choose("Run now");
  await page.getByText(/Last run .*started a session/).waitFor();
  await page.getByRole("switch").click();
  await page.getByText("17:30 · off").waitFor();
  await choose("Run now");
  await page.getByText(/Last run .*skipped/).waitFor();
  await check(page, "schedules");
  await choose("Run history");
  await page.getByRole("link", { name: "Session", exact: true }).waitFor();
  await check(page, "runs");
  await page.getByRole("link", { name: "Session", exact: true }).click();
  await page.getByRole("heading", { name: /triage/ }).waitFor();
  await page.goto("/schedules");
  await choose("Delete");
  await page.getByRole("button", { name: "Delete" }).click();
  await page.getByText("Nothing is scheduled").waitFor();
});

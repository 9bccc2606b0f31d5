import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { startIntake, type TestIntake } from "../intake/issues-support";
import { axeViolations, launchBrowser, SCREENS } from "../support/browser";
import { addIssue, issuesOf } from "../support/github/issues";
import { until } from "../support/until";

let intake: TestIntake;
let browser: Awaited<ReturnType<typeof launchBrowser>>;
beforeAll(async () => {
  [intake, browser] = await Promise.all([startIntake(), launchBrowser()]);
}, 120_000);
afterAll(() => Promise.all([browser.close(), intake.stop()]), 120_000);

/** SCREENSHOTS=<folder> keeps a picture of each page at both sizes. */
async function look(page: Page, name: string) {
  expect(await axeViolations(page)).toEqual([]);
  for (const screen of ["phone", "desktop"] as const) {
    await page.setViewportSize(SCREENS[screen].viewport);
    expect(
      await page.evaluate(
        "[...document.querySelectorAll('[data-scroller]')].some((it) => it.scrollWidth > it.clientWidth)",
      ),
    ).toBe(false);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${screen}.png`) });
  }
}

test("from Up Next to a start, through the backlog to a merge, and an epic's live graph", async () => {
  const { api, github, herd } = intake;
  const { repo, path, configure, deliver, sessionOf, git } = await intake.addRepo("shop");
  await configure({ maxAuto: 2 });
  for (const title of ["Add the search index", "Search API", "Search box in the header", "Document search"])
    addIssue(repo, { title });
  addIssue(repo, { title: "Product search", body: "```epic-dag\n#1\n#2 <- #1\n#3 <- #1\n#4 <- #2, #3\n```" });
  addIssue(repo, {
    title: "Checkout fails for <b>guests</b> with a saved address abroad",
    labels: ["bug", "shepherd:priority"],
  });
  for (let index = 1; index <= 6; index++)
    addIssue(repo, { title: `Tidy the order page, part ${index}`, labels: index === 2 ? ["bug"] : [] });
  git("branch", "dependabot/zod", git("commit-tree", "main^{tree}", "-p", "main", "-m", "Bump"));
  const bump = github.addPr({ repo: repo.name, title: "Bump zod to 4.7", headRef: "dependabot/zod" });

  await using hud = await browser.open(herd.server, { path: "/up-next" });
  const { page } = hud;
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const link = (name: string) => page.getByRole("link", { name, exact: true });
  await page.getByRole("region", { name: "Priority" }).getByText("<b>guests</b>").waitFor();
  await button("Show 2 more").waitFor();
  await look(page, "up-next");
  await button("Start #6").click();
  await page.getByRole("dialog").getByRole("button", { name: "Start" }).click();
  await page.getByRole("region", { name: "Priority" }).waitFor({ state: "detached" });
  const { desig } = await sessionOf(6);
  await api.call("PATCH /api/settings", { body: { upnextSkipCliPicker: true } });

  await button("Hide shop").click();
  await page.getByRole("region", { name: "shop" }).waitFor({ state: "detached" });
  await page.getByRole("main").getByRole("link", { name: "Backlog" }).click();
  await button("Show 1 hidden").click();
  await look(page, "backlog");
  await button("Show shop").click();
  await button("Hide shop").waitFor();
  await link("shop").click();
  await page.getByRole("main").getByRole("link", { name: desig }).waitFor();
  await button("New issue").click();
  await page.getByLabel("Title").fill("Filed from the HUD");
  await button("File it").click();
  await link("Filed from the HUD").waitFor();
  expect(issuesOf(repo).get(13)?.title).toBe("Filed from the HUD");
  expect(await link("Open epic").count()).toBe(1);
  await look(page, "issues");

  await link("Pull requests").click();
  await page.getByLabel(`Put #${bump.number} on the train`).check();
  expect(await button("Merge train").isEnabled()).toBe(true);
  await look(page, "prs");
  await button(`Merge #${bump.number}`).click();
  await button("Merge").click();
  await page.getByText("No pull request is open").waitFor();

  await link("Epics").click();
  await link("Product search").click();
  await button("Start epic").click();
  const node = (state: string) => page.locator(`[aria-label="Dependency graph"] li[data-state=${state}]`);
  await node("running").waitFor();
  await deliver(1);
  await until("the middle two run", async () => (await node("running").count()) === 2);
  expect([await node("merged").count(), await node("blocked").count()]).toEqual([1, 1]);
  await look(page, "epic");

  const author = await herd.start("Draft wish lists", { repoPath: path, epicAuthoring: true });
  await page.goto(`/s/${author.desig}/epic`);
  await page.getByText("No draft yet").waitFor();
  const children = [
    { key: "store", title: "Store wish lists", body: "One table.", acceptanceCriteria: ["A list survives a logout"] },
    { key: "page", title: "Show the wish list", blockedBy: ["store"] },
  ];
  const draft = { parent: { title: "Wish lists", body: "Let people keep products for later." }, children };
  await api.call("PUT /api/sessions/:id/epic-draft", { params: { id: author.id }, body: draft });
  await button("Approve and file 3 issues").waitFor();
  await look(page, "draft");
  await button("Approve and file 3 issues").click();
  await link("Open the epic #16").waitFor();
}, 300_000);

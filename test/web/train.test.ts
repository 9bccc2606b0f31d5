import { expect, test } from "bun:test";
import { axeViolations, launchBrowser } from "../support/browser";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { gitSync, writeFiles } from "../support/scratch";
import { trainHelpers } from "../support/train";

test("the train's page starts and stops it, says what each PR waits for, and launches an agent", async () => {
  using github = startGitHub();
  await using herd = await startHerd({ env: github.env });
  await using browser = await launchBrowser();
  const { riders, refresh } = trainHelpers(herd);
  let status = "COMPLETED";
  const { repo } = hostOnGitHub(github, herd.repo, { ci: () => [{ name: "test", status }] });
  const [first, , , red] = await riders(herd.repo, [
    { "retry-uploads": "1" },
    { "dark-mode": "" },
    { "retry-uploads": "2" },
    { "csv-export": "" },
  ]);
  repo.commitChecks[red.head] = [{ name: "test", conclusion: "FAILURE" }];
  await herd.api.call("PUT /api/sessions/:id/autopilot", { params: red.params, body: { enabled: false } });
  await refresh(red.id);
  status = "IN_PROGRESS";

  await using hud = await browser.open(herd.server, { path: "/train" });
  const { page } = hud;
  await page.getByRole("button", { name: "Start" }).click();
  await page.getByText("One run tests 2 pull requests on main").waitFor();
  await page.getByText("Waiting for test.").first().waitFor();
  await herd.api.call("POST /api/sessions/:id/ready", { params: first.params, body: { ready: true } });
  await page.getByRole("button", { name: "Launch an agent" }).waitFor();
  expect(await page.getByRole("region", { name: "sample" }).getByRole("listitem").allInnerTexts()).toEqual([
    expect.stringMatching(/#42[^]*Testing/),
    expect.stringMatching(/#43[^]*Testing/),
    expect.stringMatching(/#44[^]*goes with the next batch/),
    expect.stringMatching(/#45[^]*No autopilot/),
  ]);
  expect(await axeViolations(page)).toEqual([]);
  // Only the one that is off autopilot, and red, needs anybody.
  expect(await page.title()).toMatch(/^\(1\)/);

  await using phone = await browser.open(herd.server, { path: "/train", screen: "phone" });
  await phone.page.getByText("No autopilot").waitFor();
  expect(await axeViolations(phone.page)).toEqual([]);
  await phone.page.getByRole("button", { name: "Stop" }).click();
  await page.getByText("Start it to test").waitFor();

  const repoPath = await herd.addRepo("edited", { "shepherd.toml": `check = "true"\n`, notes: "old\n" });
  const [refused] = await riders(repoPath, [{ notes: "new\n" }]);
  writeFiles(repoPath, { notes: "mine\n" });
  await herd.api.call("PUT /api/sessions/:id/automerge", { params: refused.params, body: { enabled: true } });
  await phone.page.goto(herd.server.url);
  const resolve = phone.page.getByRole("group", { name: `Resolve ${refused.desig}` });
  await resolve.getByText(`checked out in ${repoPath}`).waitFor();
  expect(await resolve.getByRole("link", { name: "Open the train" }).getAttribute("href")).toBe("/train");
  gitSync(repoPath, "checkout", "notes");
  await resolve.getByRole("button", { name: "Try again" }).click();
  await herd.when(refused.id, ({ archiveReason }) => archiveReason === "merged");

  await page.getByRole("button", { name: "Launch an agent" }).click();
  await page.waitForURL("**/s/TASK-*");
  expect((await herd.api.call("GET /api/sessions")).at(-1)).toMatchObject({ mergeTrainPrs: [42] });
});

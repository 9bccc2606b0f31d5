import { afterAll, expect, test } from "bun:test";
import { axeViolations, launchBrowser } from "../support/browser";
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";

const MARKUP = "<img src=x onerror=alert(1)>";

const github = startGitHub();
const [herd, browser] = await Promise.all([startHerd({ env: github.env }), launchBrowser()]);
const { configure, refresh, withCommit } = pullHelpers(herd);
const failing = { name: "test", conclusion: "FAILURE", log: `Error: expected 2, got ${MARKUP}` };
const { repo, git } = hostOnGitHub(github, herd.repo, { ci: () => [{ name: "lint" }, failing] });
afterAll(() => Promise.all([browser.close(), herd.stop()]).finally(github.stop));

test.each(["desktop", "phone"] as const)(
  "on a %s: open a PR, read its state, and merge it from Needs you",
  async (screen) => {
    await configure(herd.repo, { criticEnabled: false, autoAddressEnabled: false });
    const { id, desig, head } = await withCommit({ [screen]: "a\n" });
    await using hud = await browser.open(herd.server, { screen, path: `/s/${desig}/pr` });
    const { page } = hud;
    const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
    await press("Open pull request");
    await page.getByRole("region", { name: "Checks" }).getByText(MARKUP).waitFor();
    await press("Send to the agent");
    await herd.when(id, (session) => session.autopilotStepCount === 1);
    expect((await herd.steers(id))[1]?.text).toContain("expected 2");

    const comments = [{ id: `C_${screen}`, author: { login: "stranger" }, body: `Why not ${MARKUP}?` }];
    const body = "Manual-Step: Rotate the signing key";
    Object.assign(repo.prs.at(-1) ?? {}, { body, threads: [{ id: `T_${screen}`, path: screen, line: 1, comments }] });
    await refresh(id);
    await page.getByRole("region", { name: "Open threads" }).getByText(MARKUP).waitFor();
    expect(await page.getByRole("region", { name: "Pull request" }).locator("img").count()).toBe(0);
    expect(await axeViolations(page)).toEqual([]);

    repo.commitChecks[head] = [{ name: "test" }];
    await refresh(id);
    await configure(herd.repo, { autoAddressEnabled: true });
    await press("Dismiss");
    await page.goto("/");
    await press("Steps are done");
    await page.getByRole("button", { name: "Merge…" }).waitFor();
    await press("Merge…");
    expect(await axeViolations(page)).toEqual([]);
    await press("Merge");
    await page.getByText(/^Merged #\d+ into main/).waitFor();
    expect([(await herd.show(id)).archiveReason, git("show", `main:${screen}`)]).toEqual(["merged", "a"]);
  },
);

import { afterAll, beforeAll, expect, test } from "bun:test";
import { join } from "node:path";
import { remoteHub } from "../../src/hub/client/remote";
import { TEAM_TOKEN, workbench } from "../hub/support";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";
import { makeRepo, writeFiles } from "../support/scratch";
import { startServer } from "../support/server";

let browser: TestBrowser;
beforeAll(async () => {
  browser = await launchBrowser();
});
afterAll(() => browser.close());

const MARKUP = "<img src=x onerror=alert(1)>";
const fitsWidth = (page) =>
  page.evaluate("[...document.querySelectorAll('[data-scroller]')].every((it) => it.scrollWidth <= it.clientWidth)");

test("the lone hub's board: login, claims, overlaps, chat, history and management", async () => {
  await using bench = workbench();
  const hub = await bench.hub();
  const [sam, kim] = [await hub.join("sam"), await hub.join("kim")];
  for (let n = 0; n < 55; n++)
    await hub.api.announce({ sessionId: sam.sessionId, body: `Note ${n}.`, target: "admin" });
  expect((await fetch(hub.url)).headers.get("content-security-policy")).not.toContain("unsafe");
  await using tab = await browser.open({ url: hub.url, password: "" }, { login: false });
  const { page } = tab;
  tab.expectError(/401|ERR_/);
  const logIn = async (token) => {
    await page.getByLabel("Token", { exact: true }).fill(token);
    await page.keyboard.press("Enter");
  };
  const go = (name) => page.getByRole("link", { name, exact: true }).click();
  const press = (name) => page.getByRole("button", { name, exact: true }).click();
  await logIn("wrong");
  await page.getByText("this token is unknown").waitFor();
  await logIn(TEAM_TOKEN);
  await page.getByText("2 live, 0 claims").waitFor();

  const claim = (agent, intent, glob) => hub.api.work({ sessionId: agent.sessionId, intent, pathGlobs: [glob] });
  const { workItemId } = await claim(sam, MARKUP, "src/**");
  await claim(kim, "Fix the login", "src/auth/*.ts");
  await claim(kim, "Write it up", "docs/**");
  await page.getByText("2 live, 3 claims").waitFor();
  await page.getByText(MARKUP).waitFor();
  const overlaps = page.getByRole("region", { name: "Overlapping claims" });
  expect(await overlaps.getByRole("listitem").allTextContents()).toEqual(["sam-1src/**kim-1src/auth/*.ts"]);

  const message = page.getByLabel("Message", { exact: true });
  await message.fill("Please wait, @ki");
  await page.getByRole("option", { name: "kim-1" }).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await page.keyboard.press("Enter");
  await page.keyboard.type("thanks");
  await page.keyboard.press("Enter");
  await page.getByText("not delivered yet").waitFor();
  const mailOf = async ({ sessionId }) =>
    (await hub.api.sync({ sessionId })).landscape.announcements.filter((it) => it.fromPerson).map((it) => it.body);
  expect([await mailOf(kim), await mailOf(sam)]).toEqual([["Please wait, @kim-1 thanks"], []]);
  await page.getByText("not delivered yet").waitFor({ state: "detached" });
  await press("Show earlier messages");
  await page.getByText("Note 0.").waitFor();
  expect(await page.getByRole("article").count()).toBe(56);

  await hub.api.done({ sessionId: sam.sessionId, workItemId });
  await overlaps.waitFor({ state: "detached" });
  await go("History");
  await page.getByText(MARKUP).waitFor();

  await go("Manage");
  await page.getByLabel("Member name").fill("Robin");
  await press("Add member");
  await page.getByLabel("For member").selectOption("Robin");
  await page.getByLabel("Token name").fill("laptop");
  await press("Create token");
  const [token] = /shp_\S+/.exec(await page.getByText("SHEPHERD_HUB_TOKEN").textContent());
  const robin = remoteHub(hub.url, token);
  expect(await robin.workspaces()).toEqual(["default"]);
  expect(await axeViolations(page)).toEqual([]);
  await press("Revoke laptop");
  await press("Revoke");
  await page.getByText("SHEPHERD_HUB_TOKEN").waitFor({ state: "detached" });
  await expect(robin.workspaces()).rejects.toMatchObject({ status: 401 });

  await go("Live");
  await hub.stop();
  await page.getByText("may be out of date").waitFor();
  expect(await page.getByRole("img", { name: "live" }).count()).toBe(0);
  await bench.hub({ HUB_PORT: new URL(hub.url).port, TEAM_TOKEN: "another" });
  await page.getByLabel("Token", { exact: true }).waitFor();
});

test("on a phone, the HUD marks a merge conflict, which leads to the board; workspaces come and go", async () => {
  await using server = await startServer();
  writeFiles(server.stateDir, {
    "agents.toml": '[cat]\ncommand = ["sh", "-c", "echo ready; exec cat"]\nprompt = "typed"\n',
  });
  const repoPath = makeRepo(join(server.home, "api"));
  await using tab = await browser.open(server, { screen: "phone" });
  const { page } = tab;
  for (const name of ["one", "two"]) {
    const body = { repoPath, name, prompt: name, agentProvider: "cat" };
    const { id, worktreePath } = await server.api.call("POST /api/sessions", { body });
    writeFiles(worktreePath, { "README.md": `${name}\n` });
    await server.api.call("POST /api/sessions/:id/reply", { params: { id }, body: { text: "go on" } });
  }
  await page.getByRole("link", { name: "Conflicts with TASK-02" }).click();
  const conflicts = page.getByRole("region", { name: "Merge conflicts ahead" });
  expect(await conflicts.getByRole("listitem").textContent()).toBe("TASK-01 onewithTASK-02 twoREADME.md");
  await page.getByText("2 live").waitFor();
  expect(await axeViolations(page)).toEqual([]);
  expect(await fitsWidth(page)).toBe(true);

  await page.getByRole("link", { name: "Manage" }).click();
  await page.getByLabel("Workspace name").fill("Side Project");
  await page.getByRole("button", { name: "Create workspace" }).click();
  await page.getByRole("button", { name: "Delete Side Project" }).click();
  await page.getByRole("button", { name: "Delete", exact: true }).click();
  await page.getByText('{"workspace":"default"}').waitFor();
  expect(await page.getByLabel("Workspace", { exact: true }).count()).toBe(0);
});

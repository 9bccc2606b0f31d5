// The HUD on the real server, with real agents.
import { afterAll, afterEach, beforeAll, expect, test } from "bun:test";
import { existsSync, globSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd } from "../support/herd";
import { gitSync } from "../support/scratch";
import { until } from "../support/until";

const COMMAND = "---\ndescription: Write the release notes\n---\nSAY: Written.\n";
const MARKUP = "<img/src=x/onerror=alert(1)>";

let herd;
let browser;
beforeAll(async () => {
  const files = { ".claude/commands/notes-for-release.md": COMMAND };
  [herd, browser] = await Promise.all([startHerd({ files, bypassPermissions: false }), launchBrowser()]);
});
afterEach(async () => {
  for (const { id } of await sessions()) await herd.api.call("DELETE /api/sessions/:id", { params: { id } });
});
afterAll(() => Promise.all([browser?.close(), herd?.stop()]));

const sessions = () => herd.api.call("GET /api/sessions");
const button = (scope, name) => scope.getByRole("button", { name, exact: typeof name === "string" });
const needsYou = (page) => page.getByRole("region", { name: "Needs you" });
const row = (page, { id }) => page.locator(`[data-row="${id}"]`);

test.each(["desktop", "phone"])("%s: start a task, answer its menu, archive and restore it", async (screen) => {
  await using hud = await browser.open(herd.server, { screen });
  const { page } = hud;
  await button(page, "Start a task").click();
  await page.getByLabel("Prompt").fill(`Leave a ${screen} note\nRUN: echo hello > note.txt\nSAY: Left it.`);
  await page.getByRole("dialog").getByRole("combobox", { name: "Repository", exact: true }).selectOption("sample");
  expect(await axeViolations(page)).toEqual([]);
  await button(page, "Start task").click();

  await needsYou(page).getByText("echo hello > note.txt", { exact: true }).waitFor();
  const [session] = await sessions();
  const note = join(session.worktreePath, "note.txt");
  expect(existsSync(note)).toBe(false);
  expect(await page.title()).toBe("(1) Herd · Shepherd");
  expect(await axeViolations(page)).toEqual([]);
  await button(needsYou(page), "Yes").click();
  await row(page, session).getByText("Idle Left it.").waitFor();
  await row(page, session).getByText("+1 −0").waitFor();
  expect(await page.locator("[data-scroller]").evaluate((box) => box.scrollWidth - box.clientWidth)).toBe(0);

  await button(page, `Actions for ${session.desig}`).click();
  expect(await axeViolations(page)).toEqual([]);
  await page.getByRole("menuitem", { name: "Archive" }).click();
  await page.getByText(`Archived ${session.desig}.`).waitFor();
  expect(existsSync(note)).toBe(false);

  await page.getByRole("link", { name: "Done" }).click();
  await button(page, `Restore ${session.desig}`).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await button(page, `Restore ${session.desig}`).click();
  await page.getByText(`Restored ${session.desig}.`).waitFor();
  await row(page, session).waitFor({ state: "detached" });
  await page.getByRole("link", { name: "Herd", exact: true }).click();
  await row(page, session).getByText("Idle Left it.").waitFor();
  expect(await Bun.file(note).text()).toBe("hello\n");
});

test("markup and escapes in a repository, branch, prompt and question stay text, wherever they are shown", async () => {
  const repoPath = await herd.addRepo("<b>bold");
  gitSync(repoPath, "branch", MARKUP);
  const prompt = `Look at ${MARKUP} \x1b[31m\x1b]0;title\x07\nSAY: Is <script>alert(2)</script> safe (or not)?`;
  const session = await herd.start(prompt, { repoPath, branch: MARKUP });
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  const planted = () => page.locator("#root :is(img, script, b)").count();

  await needsYou(page).getByText("Is <script>alert(2)</script> safe (or not)?").waitFor();
  await needsYou(page).getByText("<b>bold").waitFor();
  expect(await row(page, session).locator("[data-open]").getAttribute("title")).toContain(MARKUP);
  await until(
    "the turn is indexed",
    async () => (await herd.api.call("GET /api/search", { query: { q: "alert(2)" } }))[0],
  );
  await page.getByRole("searchbox").fill("<script>alert(2)");
  await page
    .getByRole("region", { name: "In conversations" })
    .locator("mark", { hasText: "<script>alert(2)" })
    .first()
    .waitFor();
  expect(await planted()).toBe(0);
  expect(await axeViolations(page)).toEqual([]);

  await row(page, session).locator("[data-open]").focus();
  await page.keyboard.press("e");
  await page.getByRole("link", { name: "Done" }).click();
  await row(page, session).getByText(MARKUP).waitFor();
  expect(await planted()).toBe(0);
});

test("the Enter that confirms composed text does not send a reply, and the next sends it once", async () => {
  const session = await herd.start("SAY: Which greeting should I use?", { agentProvider: "codex" });
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  const reply = page.getByLabel(`Reply to ${session.desig}`);
  await reply.focus();
  const input = await hud.context.newCDPSession(page);
  await input.send("Input.imeSetComposition", { text: "こんにち", selectionStart: 4, selectionEnd: 4 });
  await input.send("Input.dispatchKeyEvent", { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229 });
  await input.send("Input.insertText", { text: "こんにちは" });
  await page.keyboard.press("Enter");
  await row(page, session).getByText("Idle", { exact: true }).waitFor();
  const replies = (await herd.steers(session.id)).filter((steer) => steer.source === "operator");
  expect(replies).toMatchObject([{ text: "こんにちは", state: "delivered" }]);
});

test("New task completes commands, keeps its draft and image over a reload, and tries it two ways", async () => {
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await button(page, "New task").click();
  await page.getByRole("dialog").getByRole("combobox", { name: "Repository", exact: true }).selectOption("sample");
  const prompt = page.getByLabel("Prompt");
  await prompt.pressSequentially("/notes-f");
  await page.getByRole("option", { name: /Write the release notes/ }).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await prompt.press("Enter");
  expect(await prompt.inputValue()).toBe("/notes-for-release ");

  await prompt.fill("Match this picture");
  await prompt.evaluate((field) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File(["pixels"], "shot.png", { type: "image/png" }));
    field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
  });
  await button(page, "Remove shot.png").waitFor();
  await button(page, "Try 2 ways").click();
  await page.getByLabel("Effort 1").selectOption("low");
  await page.getByLabel("Agent 2").selectOption("codex");

  await page.reload();
  await button(page, "New task").click();
  expect(await prompt.inputValue()).toBe("Match this picture");
  await button(page, "Start 2 tries").click();
  await page.getByRole("link", { name: "Compare" }).nth(1).waitFor();
  const started = await sessions();
  expect(started).toMatchObject([{ agentProvider: "claude", effort: "low" }, { agentProvider: "codex" }]);
  for (const { id, worktreePath } of started) {
    await herd.rested(id);
    expect(globSync(".shepherd-uploads/*-shot.png", { cwd: worktreePath })).toHaveLength(1);
  }
  await button(page, "New task").click();
  expect(await prompt.inputValue()).toBe("");
});

test("a start that is refused names the cause and keeps the prompt; another branch is then taken over", async () => {
  for (const name of ["gone", "kept"]) gitSync(herd.repo, "branch", name);
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  hud.expectError(/status of 4\d\d.*api\/sessions/);
  await button(page, "New task").click();
  await page.getByLabel("Prompt").fill("Carry on");
  await page.getByRole("dialog").getByRole("combobox", { name: "Repository", exact: true }).selectOption("sample");
  const branch = page.getByRole("combobox", { name: "Branch", exact: true });
  await branch.selectOption("gone");
  gitSync(herd.repo, "branch", "-D", "gone");
  await button(page, "Start task").click();
  await page.getByRole("alert").getByText("gone").waitFor();

  await branch.selectOption("kept");
  await page.getByLabel("Work on").selectOption("same");
  await page.getByLabel("Prompt").press("Control+Enter");
  await page.getByText(/^Started/).waitFor();
  expect(await sessions()).toMatchObject([{ branch: "kept", prompt: "Carry on" }]);
});

test("halt all, continue all and revive all; what happened meanwhile is summed up on return", async () => {
  const both = [await herd.start("HOLD: never"), await herd.start("HOLD: never", { agentProvider: "codex" })];
  for (const { id } of both) await herd.when(id, (now) => now.lastState === "working" && now.pendingSteers === 0);
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await button(page, "Halt all").click();
  await button(page.getByRole("dialog"), "Halt all").click();
  await page.getByText("Halted 2 agents.").waitFor();
  herd.model.release("never");
  await button(page, "Continue all 2").click();
  for (const session of both) await row(page, session).getByText("Idle", { exact: true }).waitFor();

  for (const { id } of both) process.kill((await herd.pids(id)).host, "SIGKILL");
  await button(page, "Revive all").click();
  await page.getByText("Revived 2 sessions.").waitFor();
  await needsYou(page).waitFor({ state: "detached" });

  await page.clock.setFixedTime(Date.now() + 3600_000);
  await page.mouse.move(5, 5);
  const away = page.getByRole("region", { name: "While you were away" });
  for (const { desig } of both) await away.getByText(desig).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await button(away, "Dismiss the summary").click();
  await away.waitFor({ state: "detached" });
});

test("a failed turn is retried, and a worktree that was deleted is rebuilt, from their rows", async () => {
  const session = await herd.start("FAIL: 400", { agentProvider: "codex" });
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await needsYou(page).getByText("Scripted 400").waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await button(page, "Retry").click();
  await herd.modelRequest("carry on with the task");
  await herd.rested(session.id);
  await herd.steer(session.id, "SAY: Recovered.");
  await row(page, session).getByText("Idle Recovered.").waitFor();

  rmSync(session.worktreePath, { recursive: true });
  await herd.show(session.id);
  await button(page, "Rebuild").click();
  await row(page, session).getByText("Idle Recovered.").waitFor();
  expect(existsSync(join(session.worktreePath, ".git"))).toBe(true);
});

test("a command too long for claude's menu is shown whole, in a box that leaves the options in view", async () => {
  const command = `touch first && echo ${"many words ".repeat(450)}&& touch last`;
  await herd.start(`RUN: ${command}`, { agentProvider: "claude" });
  await using hud = await browser.open(herd.server, { screen: "phone" });
  const { page } = hud;
  await needsYou(page).getByText(command, { exact: true }).waitFor();
  expect((await button(needsYou(page), "No").boundingBox()).y).toBeLessThan(700);
  expect(await axeViolations(page)).toEqual([]);
});

test("a failed setup, a stall and a failed steer are resolved from their rows", async () => {
  const repoPath = await herd.addRepo("bad-setup", {
    "shepherd.toml": "setup = 'test -e fixed || { echo no such package; exit 1; }'",
  });
  const { id, worktreePath } = await herd.start("SLEEP: 600000", { agentProvider: "codex", repoPath });
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  await needsYou(page).getByText("no such package").waitFor();
  writeFileSync(join(worktreePath, "fixed"), "");
  await button(page, "Retry").click();
  await herd.modelRequest("SLEEP: 600000");

  // A stall takes minutes and a failed steer a broken agent, so the page is only told of them.
  async function tellOf(code) {
    await page.route("**/api/holds", (route) => route.fulfill({ json: { [id]: { code } } }));
    await page.reload();
  }
  await tellOf("blocked-stall");
  await button(needsYou(page), "Interrupt").click();
  expect((await herd.rested(id)).phase).toBe("idle");

  const failed = { ...(await herd.steers(id))[0], state: "failed", source: "TASK-99", text: "/new from a peer" };
  await page.route("**/steers", (route) => route.fulfill({ json: [failed] }));
  await page.route("**/steers/*", (route) => route.fulfill({ json: { ok: true } }));
  await tellOf("steer-failed");
  await button(page, "Send again").click();
  await herd.modelRequest("/new from a peer");
  await Promise.all([page.waitForRequest("**/steers/*"), button(page, "Send again").click()]);
  expect((await herd.steers(id)).filter(({ text }) => text === failed.text)).toHaveLength(1);
});

test("a phone that slept on a dead socket is current as soon as it wakes, and reports its presence", async () => {
  await using hud = await browser.open(herd.server, { screen: "phone" });
  const { page } = hud;
  const links = [];
  await page.routeWebSocket("**/events", (socket) => {
    const link = { dead: false, reports: [] };
    links.push(link);
    socket.connectToServer().onMessage((message) => link.dead || socket.send(message));
    socket.onMessage((message) => link.reports.push(JSON.parse(message).active));
  });
  const setVisibility = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "visibilityState", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await page.reload();
  await page.getByText("No agents are at work").waitFor();
  const sleeping = links.at(-1);
  await setVisibility("hidden");
  await until("the page reports that it is hidden", () => sleeping.reports.join() === "true,false");
  sleeping.dead = true;

  const session = await herd.start("ASK: Which colour? | Red | Green");
  await herd.menu(session.id);
  expect(await needsYou(page).count()).toBe(0);
  await page.clock.setFixedTime(Date.now() + 60_000);
  await setVisibility("visible");
  const green = button(needsYou(page), /^Green/);
  const red = await button(needsYou(page), /^Red/).boundingBox();
  // The tap that closes a menu must not choose the option under it.
  await button(page, `Actions for ${session.desig}`).tap();
  await page.getByRole("menuitem", { name: "Archive" }).waitFor();
  await page.touchscreen.tap(red.x + 20, red.y + 20);
  await green.click();
  await row(page, session).getByText("Idle", { exact: true }).waitFor();
  const timeline = await herd.api.call("GET /api/sessions/:id/timeline", { params: { id: session.id } });
  expect(timeline.find(({ kind }) => kind === "answered").text).toContain("with: Green");
  expect(links.at(-1)).toEqual({ dead: false, reports: [true] });
});

test("while the server is down no state is shown as current, and the page catches up by itself", async () => {
  const session = await herd.start("RUN: touch later.txt");
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  hud.expectError(/ERR_CONNECTION|ERR_EMPTY_RESPONSE|WebSocket connection/);
  await button(needsYou(page), "Yes").waitFor();
  await herd.server.kill9();
  await page.getByText("Reconnecting…").waitFor();
  await row(page, session).getByText("Unknown").waitFor();
  expect(await button(page, "Yes").isDisabled()).toBe(true);

  await herd.server.restart();
  await herd.api.call("POST /api/sessions/:id/rename", { params: { id: session.id }, body: { name: "renamed" } });
  await page.getByText("Reconnecting…").waitFor({ state: "detached" });
  await page.getByRole("link", { name: "renamed" }).waitFor();
  await page.locator("[data-choice]:enabled").first().waitFor();
  await page.keyboard.press("j");
  await page.keyboard.press("1");
  await until("the command ran", async () => existsSync(join((await herd.show(session.id)).worktreePath, "later.txt")));
});

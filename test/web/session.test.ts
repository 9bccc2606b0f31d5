import { afterAll, beforeAll, expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { packageRoot } from "../../src/base/bundles";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";
import { startHerd, type TestHerd } from "../support/herd";
import { writeFiles } from "../support/scratch";
import { until } from "../support/until";

const MARKUP = "<img src=x onerror=alert(1)>";

let herd: TestHerd;
let browser: TestBrowser;
beforeAll(async () => {
  const files = { "total.ts": "// Sums.\nexport const rate = 0.19;\n" };
  [herd, browser] = await Promise.all([startHerd({ files }), launchBrowser()]);
});
afterAll(() => Promise.all([browser?.close(), herd?.stop()]));

const tab = (page: Page, name: string) =>
  page.getByRole("navigation", { name: "Views of the session" }).getByRole("link", { name }).click();
const button = (page: Page, name: string) => page.getByRole("button", { name, exact: true });
const onScreen = (page: Page, text: string) => page.locator(".xterm-rows", { hasText: text }).waitFor();

test.each([
  ["desktop", "claude"],
  ["phone", "codex"],
] as const)("on a %s: type, steer, comment, rewind and undo with %s", async (screen, agentProvider) => {
  const reply = `## Ready\\n${MARKUP} [bad](javascript:alert(1)) ![pixel](/pixel.png) **bold**\\n\\n\`\`\`ts\\nconst a = "b"; // c\\n\`\`\``;
  const task = await herd.start(`RUN: sed -i s/0.19/0.21/ total.ts\nSAY: ${reply}`, { agentProvider });
  const total = () => readFileSync(join(task.worktreePath, "total.ts"), "utf8");
  await using hud = await browser.open(herd.server, { screen, path: `/s/${task.desig}/conversation` });
  const { page } = hud;

  const conversation = page.getByRole("region", { name: "Conversation" });
  await conversation.locator(".token.keyword").waitFor();
  expect(await conversation.locator("img, a").count()).toBe(0);
  expect(await conversation.locator("p", { has: page.locator("strong") }).innerText()).toBe(`${MARKUP} bad pixel bold`);
  expect(await axeViolations(page)).toEqual([]);
  await herd.rested(task.id);

  // A steer waits, visibly, behind what a person has half typed.
  await tab(page, "Terminal");
  await onScreen(page, "Ready");
  await page.locator(".xterm-screen").click();
  await page.keyboard.type(`typed on a ${screen}`);
  await onScreen(page, `typed on a ${screen}`);
  if (screen === "phone") await tab(page, "Conversation");
  await page.getByRole("textbox", { name: "Steer the agent" }).fill(`steered from a ${screen}`);
  await button(page, "Send").click();
  const steers = page.getByRole("list", { name: "Steers" });
  await steers.getByText("someone is typing in the terminal").waitFor();
  await button(page, "Cancel").click();
  await button(page, "Send again").click();
  await steers.getByText("someone is typing in the terminal").waitFor();
  await tab(page, "Terminal");
  await onScreen(page, `typed on a ${screen}`);
  expect(await axeViolations(page)).toEqual([]);
  await page.locator(".xterm-screen").click();
  await page.keyboard.press("Enter");
  await herd.modelRequest(`typed on a ${screen}`);
  await herd.modelRequest(`steered from a ${screen}`);
  await herd.rested(task.id);

  writeFiles(task.worktreePath, { [`${MARKUP}\x1b[31m.txt`]: `${MARKUP}\x1b[2J\u202e\n` });
  await tab(page, "Diff");
  await steers.getByText("Delivered").waitFor();
  const changes = page.getByRole("region", { name: "Changes" });
  await changes.getByText(`${MARKUP}␛[31m.txt`).waitFor();
  await changes.getByText(`${MARKUP}␛[2J‹U+202E›`).waitFor();
  if (screen === "desktop") await button(page, "Split").click();
  await button(page, "Comment on line 2").click();
  await page.keyboard.type(`Name the rate (${screen}).`);
  await changes.locator(".token.keyword").first().waitFor();
  expect(await axeViolations(page)).toEqual([]);

  // The comment survives a reload, and follows its line.
  writeFiles(task.worktreePath, { "total.ts": `// Moved.\n${total()}` });
  await page.reload();
  await changes.getByText(`Name the rate (${screen}).`).waitFor();
  await button(page, "Send 1 comment").click();
  const received = await herd.modelRequest(`Name the rate (${screen}).`);
  expect(received).toContain("total.ts:3\\n> export const rate = 0.21;\\nName the rate");
  await button(page, "Edit the comment").waitFor({ state: "detached" });
  await herd.rested(task.id);

  await tab(page, "Checkpoints");
  await page.getByRole("button", { name: "Before the agent started" }).click();
  await button(page, "Rewind to 0").click();
  await button(page, "Undo rewind").waitFor();
  expect(total()).toBe("// Sums.\nexport const rate = 0.19;\n");
  expect(await axeViolations(page)).toEqual([]);
  await button(page, "Undo rewind").click();
  await page.getByText("The rewind is undone.").waitFor();
  expect(total()).toBe("// Moved.\n// Sums.\nexport const rate = 0.21;\n");
  await herd.api.call("DELETE /api/sessions/:id", { params: { id: task.id } });
});

test("variants compare; a large diff keeps its place; files, shell, relaunch and restore work", async () => {
  const variants = [{ agentProvider: "codex" }, { agentProvider: "codex" }];
  const body = { repoPath: herd.repo, prompt: "RUN: echo same > same.txt; pwd > own.txt", variants };
  const [kept, other] = (await herd.api.call("POST /api/sessions/variants", { body })).sessions;
  await using hud = await browser.open(herd.server, { path: `/compare/${kept.variantGroup}` });
  const { page } = hud;
  await page.getByText(`is the same as in ${kept.desig}.`).waitFor();
  await page.getByText(other.worktreePath).waitFor();
  expect(await axeViolations(page)).toEqual([]);
  await herd.rested(kept.id);
  const name = (n: number) => `many/${String(n).padStart(3, "0")}.ts`;
  writeFiles(
    kept.worktreePath,
    Object.fromEntries(Array.from({ length: 300 }, (_, n) => [name(n), `const n${n} = 1;\n${"f();\n".repeat(8)}`])),
  );
  await button(page, `Keep ${kept.desig}`).click();
  await button(page, "Archive the others").click();

  await page.getByLabel("Filter files").fill("many/200");
  await page.getByRole("navigation", { name: "Changed files" }).getByRole("button").click();
  const line = page.getByText("const n200 = 1;").first();
  await line.waitFor();
  const { y } = (await line.boundingBox())!;
  expect(await page.locator("table").count()).toBeLessThan(25);
  await herd.steer(kept.id, "RUN: seq 500 > first.txt; sed -i '1i // One.\\n// Two.' many/200.ts");
  await page.getByText("303 files").waitFor();
  await page.getByText("// Two.", { exact: true }).waitFor();
  await until("the line is where it was", async () => Math.abs((await line.boundingBox())!.y - y) < 2, 5000);
  await herd.rested(kept.id);

  await page.getByRole("link", { name: "Open many/200.ts" }).click();
  await page.getByRole("region", { name: "Content" }).getByText("const n200 = 1;").first().waitFor();
  expect(await axeViolations(page)).toEqual([]);
  rmSync(join(kept.worktreePath, "many"), { recursive: true });

  writeFiles(kept.worktreePath, { "a.lock": Array.from({ length: 2500 }, (_, n) => `locked ${n}\n`).join("") });
  await tab(page, "Diff");
  await button(page, "Show 2,500 changed lines").click();
  await page.getByText("locked 3", { exact: true }).waitFor();

  await Bun.write(join(kept.worktreePath, "icon.png"), Bun.file(join(packageRoot, "web/phone/public/icon-192.png")));
  await page.goto(`/s/${kept.desig}/files?file=icon.png`);
  const picture = page.getByRole("img", { name: "icon.png" });
  await until("the picture is drawn", () => picture.evaluate((it: HTMLImageElement) => it.naturalWidth === 192));
  const editor = page.getByRole("link", { name: "Open in VS Code" });
  expect(await editor.getAttribute("href")).toBe(`vscode://file${kept.worktreePath}`);

  const steerBox = page.getByRole("textbox", { name: "Steer the agent" });
  await steerBox.evaluate((box) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(["notes"], "dropped.txt"));
    box.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  });
  await button(page, "Remove dropped.txt").waitFor();
  await steerBox.fill("SLEEP: 600000");
  await steerBox.press("Enter");
  await herd.modelRequest("-dropped.txt");
  await button(page, "Interrupt").click();
  await herd.rested(kept.id);

  // Erasing up to the last cell would end xterm's parser for good.
  await tab(page, "Shell");
  await page.locator(".xterm-screen").click();
  await page.keyboard.type("touch from-shell; printf '\\033[999;999H\\033[1J\\nneedle-%s\\n' 42\n");
  await onScreen(page, "needle-42");
  expect(existsSync(join(kept.worktreePath, "from-shell"))).toBe(true);
  await page.keyboard.press("Control+Shift+F");
  await page.getByLabel("Find in the terminal").fill("needle-42");
  await page.getByText("1/1").waitFor();

  await tab(page, "Terminal");
  await button(page, `Actions for ${kept.desig}`).click();
  await page.getByRole("menuitem", { name: "Relaunch…" }).click();
  await page.getByRole("dialog").getByLabel("Agent").selectOption("claude");
  await button(page, "Relaunch").click();
  await herd.when(kept.id, (session) => session.agentProvider === "claude");
  await onScreen(page, "Claude Code");

  await page.goto(`/s/${other.desig}/timeline`);
  await page.getByRole("region", { name: "Timeline" }).getByText("The turn ended").waitFor();
  expect(await page.getByRole("textbox").count()).toBe(0);
  expect(await axeViolations(page)).toEqual([]);
  await button(page, "Restore").click();
  await page.getByRole("textbox", { name: "Steer the agent" }).waitFor();
});

test("with a GPU the terminal draws with WebGL, and with the DOM once that is lost; copy, paste and links work", async () => {
  const shell = await herd.api.call("POST /api/sessions", { body: { repoPath: herd.repo, terminal: true } });
  await using hud = await browser.open(herd.server, { permissions: ["clipboard-read", "clipboard-write"] });
  const { page } = hud;
  await page.addInitScript(() => {
    const { getParameter } = WebGL2RenderingContext.prototype;
    WebGL2RenderingContext.prototype.getParameter = function (name: number) {
      const value = getParameter.call(this, name);
      return typeof value === "string" ? value.replace(/SwiftShader|llvmpipe/g, "A GPU") : value;
    };
  });
  await page.goto(`/s/${shell.desig}`);
  const canvas = page.locator(".xterm-screen > canvas:not([class])");
  await canvas.evaluate((it: HTMLCanvasElement) =>
    it.getContext("webgl2")?.getExtension("WEBGL_lose_context")?.loseContext(),
  );
  await page.locator(".xterm-screen").click();
  await page.evaluate(() => navigator.clipboard.writeText("clear; echo pas''ted"));
  await page.keyboard.press("Control+V");
  await page.keyboard.press("Enter");
  await onScreen(page, "pasted");
  await page.locator(".xterm-screen").dblclick({ position: { x: 10, y: 8 } });
  await page.keyboard.press("Control+C");
  await page.getByText("Copied the selection.").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe("pasted");

  const link = `${herd.server.url}/api/health`;
  await page.keyboard.type(`clear; echo ${link} lin''ked\n`);
  await onScreen(page, "linked");
  // xterm looks for links when the pointer enters a row.
  await page.locator(".xterm-screen").hover();
  await page.locator(".xterm-screen").hover({ position: { x: 40, y: 8 } });
  await page.locator(".xterm-cursor-pointer").waitFor();
  const [opened] = await Promise.all([
    hud.context.waitForEvent("page"),
    page.locator(".xterm-screen").click({ position: { x: 40, y: 8 } }),
  ]);
  await opened.waitForURL(link);
});

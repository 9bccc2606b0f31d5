import { expect, test } from "bun:test";
import { tool } from "../assistant/support";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd } from "../support/herd";

test("the Assistant starts a task from the HUD, and its steer waits for an approval there", async () => {
  await using herd = await startHerd();
  await using browser = await launchBrowser();
  const script = [
    tool("session_start", { repo: herd.repo, prompt: "Add a dark theme" }),
    tool("session_steer", { desig: "TASK-01", text: "Follow the system's setting." }),
    "SAY: I started **TASK-01**. The steer waits for you.",
  ];
  herd.model.whenTold("Get a dark theme going", script.join("\n"));
  herd.model.whenTold("The operator approved", "SAY: The agent has the steer.");
  await using hud = await browser.open(herd.server, { path: "/assistant" });
  const { page } = hud;
  await page.getByText("Ask about the herd").waitFor();
  await page.getByLabel("Message").fill("Get a dark theme going");
  await page.keyboard.press("Enter");
  await page.getByText("The steer waits for you.").waitFor();
  expect(await page.getByRole("group", { name: "Action 1" }).innerText()).toMatch(/session_start\s+Done/);
  expect(await axeViolations(page)).toEqual([]);
  if (process.env.SHOTS) await page.screenshot({ path: `${process.env.SHOTS}/assistant.png` });

  await using phone = await browser.open(herd.server, { path: "/assistant", screen: "phone" });
  await phone.page.getByText("Follow the system's setting.").waitFor();
  expect(await axeViolations(phone.page)).toEqual([]);
  if (process.env.SHOTS) await phone.page.screenshot({ path: `${process.env.SHOTS}/assistant-phone.png` });
  await phone.page.getByRole("button", { name: "Approve" }).click();
  await page.getByText("The agent has the steer.").waitFor();
  expect((await herd.steers("TASK-01")).at(-1)).toMatchObject({ text: "Follow the system's setting." });
});

import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { startFleet, type TestFleet } from "../fleet/support";
import { axeViolations, launchBrowser, type TestBrowser } from "../support/browser";
import { NATS_SERVER } from "../support/nats";
import { until } from "../support/until";

let fleet: TestFleet<"desk" | "build-box">;
let browser: TestBrowser;

describe.skipIf(!NATS_SERVER)("the HUD of a fleet", () => {
  beforeAll(
    async () => void ([fleet, browser] = await Promise.all([startFleet(["desk", "build-box"]), launchBrowser()])),
  );
  afterAll(() => Promise.all([fleet?.stop(), browser?.close()]));

  test.each(["desktop", "phone"] as const)("starts, drives and loses a remote session: %s", async (screen) => {
    const { desk, "build-box": box } = fleet.on;
    await using hud = await browser.open(desk.server, { screen });
    const { page } = hud;
    hud.expectError(/409 \(Conflict\)|504 \(Gateway/);
    async function startTask(prompt: string, machine: string) {
      await page.getByRole("button", { name: "New task" }).click();
      await page.getByLabel("Prompt").fill(prompt);
      await page.getByRole("combobox", { name: "Agent" }).selectOption("note");
      await page.getByRole("combobox", { name: "Machine" }).selectOption({ label: machine });
      await page.getByRole("button", { name: "Start task" }).click();
    }

    await startTask(`Tidy the ${screen} styles`, "build-box");
    await page.getByRole("link", { name: `tidy` }).click();
    await page
      .getByText(/TASK-0\d@build-box/)
      .first()
      .waitFor();
    await page.getByRole("textbox", { name: /Steer/ }).fill(`Steered from a ${screen}`);
    await page.getByRole("button", { name: "Send" }).click();
    await until("the steer is typed", async () => (await fleet.notes()).includes(`build-box Steered from a ${screen}`));

    await page.goto("/");
    await page.getByTitle("On build-box").waitFor();
    box.relay.cut();
    await page.getByRole("img", { name: "Disconnected" }).waitFor();
    await startTask(`Update the ${screen} snapshots`, "build-box (when it is back)");
    await page.getByText("The task waits for build-box").waitFor();
    await page.getByText("For build-box", { exact: true }).waitFor();
    await page.getByRole("button", { name: /Working\s*0/ }).waitFor();
    expect(await axeViolations(page)).toEqual([]);

    await page.goto("/machines");
    await page.getByText("1 of 2 connected").waitFor();
    await page.getByText("1 project").first().click();
    expect(await axeViolations(page)).toEqual([]);
    await page.getByRole("combobox", { name: "Send it to" }).selectOption({ label: "desk (this one)" });
    await until("it starts here", async () => (await fleet.notes()).includes(`desk Update the ${screen} snapshots`));
    await page.getByRole("button", { name: "Forget build-box" }).click();
    await page.getByText("1 of 1 connected").waitFor();
    box.relay.mend();
    await page.getByText("2 of 2 connected").waitFor();
    const sessions = await desk.sessions();
    expect(sessions.map(({ connection }) => connection?.state)).toEqual(["connected", undefined]);
    for (const { id } of sessions) await desk.api.call("DELETE /api/sessions/:id", { params: { id } });
  });
});

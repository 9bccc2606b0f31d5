import { afterAll, beforeAll, expect, test } from "bun:test";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd } from "../support/herd";

let herd;
let browser;
beforeAll(async () => {
  [herd, browser] = await Promise.all([startHerd(), launchBrowser()]);
  await herd.api.call("PUT /api/repo-config", { query: { repo: herd.repo }, body: { buildQueueEnabled: true } });
});
afterAll(() => Promise.all([browser?.close(), herd?.stop()]));

const PLAN =
  "# Cache exchange rates\\n\\nRates are fetched on each request.\\n\\n1. Add `RateCache` <img src=x>\\n2. Read through it";
const writePlan = (more = "") => `RUN: printf '${PLAN}${more}' > .shepherd-plan.md`;
const tool = (name, input) => `TOOL: mcp__shepherd__${name} ${JSON.stringify(input)}`;

test("questions are answered, a plan is read and released, and its steps are edited and approved", async () => {
  const questions = [
    { id: "store", prompt: "Where should the cache live?", kind: "single", options: ["Memory", "Redis"] },
    { id: "age", prompt: "How old may a rate be?", kind: "freeform" },
  ];
  const finding = `Nothing tests expiry.\n${writePlan("\\n3. Test expiry")}`;
  herd.model.role(
    "planner",
    { decision: "changes_requested", summary: "Expiry is unverified", findings: [finding] },
    { decision: "approved", summary: "Covers reads and expiry", body: "Consider **jitter** later." },
  );
  const prompt = `Cache exchange rates\n${writePlan()}\n${tool("plan_questions", { questions })}`;
  await using hud = await browser.open(herd.server);
  const { page } = hud;
  const button = (name) => page.getByRole("button", { name, exact: true });
  await page.getByRole("button", { name: "New task" }).first().click();
  await page.getByLabel("Prompt").fill(prompt);
  await page.locator("summary", { hasText: "Options" }).click();
  await page.getByLabel("Plan gate").selectOption("On");
  await page.getByRole("button", { name: "Start task" }).click();

  await page.getByLabel("Redis").check();
  const [{ id }] = await herd.api.call("GET /api/sessions");
  expect(await button("Send answers").isDisabled()).toBe(true);
  await page.getByPlaceholder("Your answer").fill("One minute");
  expect(await axeViolations(page)).toEqual([]);
  await button("Send answers").click();
  expect(await herd.modelRequest("Answer: One minute")).toContain("Answer: Redis");

  await page.getByText("Covers reads and expiry").waitFor();
  await page.getByRole("link", { name: "Read plan" }).click();
  const plan = page.getByRole("region", { name: "Plan", exact: true });
  await plan.getByText("Test expiry").waitFor();
  expect(await plan.locator("img").count()).toBe(0);
  await page.getByRole("region", { name: "Reviews" }).getByText("Nothing tests expiry.").waitFor();
  await button("Go").click();
  await plan.getByText("approved and released").waitFor();

  const steps = [{ title: "Add RateCache", detail: "Keyed by currency pair" }, { title: "Test expiry" }];
  await herd.steer(id, tool("queue_write", { steps }));
  await button("Edit steps").click();
  await button("Add step").click();
  await page.getByLabel("Step 3", { exact: true }).fill("Read through the cache");
  await button("Move step 3 up").click();
  expect(await axeViolations(page)).toEqual([]);
  await button("Save steps").click();
  await button("Edit steps").waitFor();
  await herd.rested(id);
  await button("Approve steps").click();
  expect(await herd.modelRequest("may have been edited")).toMatch(/Read through the cache.{1,80}Test expiry/);

  const queue = await herd.api.call("GET /api/sessions/:id/queue", { params: { id } });
  await herd.steer(id, tool("queue_step", { stepId: queue.steps[1].id, status: "active" }));
  await page.getByRole("link", { name: "Build queue: 1/3 steps" }).first().waitFor();
  await page.getByLabel("Amendment").fill("Leave crypto rates uncached");
  await button("Amend").click();
  await page.getByText("Amended just now").waitFor();
  await herd.modelRequest("Leave crypto rates uncached");
});

import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../../src/base/bundles";
import { axeViolations, launchBrowser } from "../support/browser";
import { startHerd } from "../support/herd";
import { scratch, writeFiles } from "../support/scratch";
import { deliveries, seed, signals } from "../upkeep/seed";

test("the upkeep view shows delivery, takes an approval, runs a plugin's action and starts a task for a gap", async () => {
  using plugins = scratch();
  using sink = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  cpSync(join(packageRoot, "examples/plugins"), plugins.dir, { recursive: true });
  writeFiles(plugins.dir, {
    "webhook-notifier/config.json": JSON.stringify({ url: sink.url.href }),
    "broken/plugin.json": "{}",
  });
  await using herd = await startHerd({
    files: { "package.json": '{"devDependencies":{"vitest":"1"}}', "tsconfig.json": "{}", "pnpm-lock.yaml": "" },
    env: {
      SHEPHERD_PLUGINS_DIR: plugins.dir,
      SHEPHERD_MAINTAIN_LOOP: "1",
      SHEPHERD_DOC_AGENT: "1",
      SHEPHERD_APTABASE_APP_KEY: "A-SH-1",
      SHEPHERD_APTABASE_HOST: sink.url.href,
    },
  });
  const { server, repo } = herd;
  seed(server.stateDir, "deliveries", deliveries([repo, "/code/website"], 20, 7 * 3600_000));
  seed(server.stateDir, "signals", [...signals(repo, "critic", 12, 4), ...signals(repo, "stall", 2, 2)]);
  const rule = "Add a line to CHANGELOG.md for each change that users see.";
  herd.model.role("distiller", {
    additions: [{ rule, rationale: "The critic keeps asking.", evidence: ["critic-0"] }],
  });
  await herd.api.call("POST /api/learnings/distill", { query: { repo } });
  await using browser = await launchBrowser();
  await using hud = await browser.open(server, { path: "/upkeep" });
  const { page } = hud;
  const press = (name: string) => page.getByRole("button", { name, exact: true }).click();
  const open = (name: string) => page.getByRole("navigation", { name: "Upkeep" }).getByRole("link", { name }).click();
  const looksRight = async () => expect(await axeViolations(page)).toEqual([]);

  await press("Measure now");
  await page.getByText("50% of 10 passed at once").waitFor();
  expect((await page.locator("dl").innerText()).replace(/\s+/g, " ")).toMatch(
    /Merged 20 .*Lead time 3\.0h .*First pass 75% .*Rework rounds 0\.25/,
  );
  await looksRight();
  await press("Do not send");
  await page.getByRole("complementary", { name: "Usage figures" }).waitFor({ state: "detached" });

  await open("Learnings");
  await press("Approve");
  await page.getByRole("region", { name: "In force" }).getByText(rule).waitFor();
  await looksRight();

  await open("Docs");
  hud.expectError(/409/);
  await press("Run now");
  await page.getByText("No file is named as documentation.").waitFor();

  await open("Plugins");
  await press("Send a test");
  await page.getByRole("listitem").getByText("1", { exact: true }).waitFor();
  await looksRight();

  await open("Readiness");
  await page.getByText("Score: 20 of 100").waitFor();
  await looksRight();
  await press("Start a task: Linter");
  expect(await herd.modelRequest("Add a linter")).toContain("This repository uses pnpm");
});

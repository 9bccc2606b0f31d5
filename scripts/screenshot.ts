// Makes the README's picture from the demo: scripts/bun scripts/screenshot.ts
import { join } from "node:path";
import { packageRoot } from "../src/base/bundles";
import { launchBrowser } from "../test/support/browser";
import { interruption, startDemo } from "./demo/start";

const path = join(packageRoot, "docs/images/hud.png");

await using demo = await startDemo();
await demo.seed(interruption());
await using browser = await launchBrowser();
await using hud = await browser.open(demo.server, { colorScheme: "dark", deviceScaleFactor: 2 });
await hud.page.getByRole("heading", { name: "Needs you" }).waitFor();
await hud.page.getByText("Prices now follow").nth(1).waitFor();
await hud.page.mouse.move(0, 0);
await hud.page.screenshot({ path });
console.log(`Wrote ${path}`);

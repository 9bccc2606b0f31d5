// The system's Chromium, driven by Playwright.
import { type AxeResults, source as axeSource } from "axe-core";
import { type BrowserContextOptions, chromium, type Page } from "playwright-core";

export const SCREENS = {
  desktop: { viewport: { width: 1440, height: 900 } },
  phone: { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true },
} satisfies Record<string, BrowserContextOptions>;

/** Long, because a step may wait for a real agent on a busy machine. */
const STEP_TIMEOUT_MS = 45_000;

export interface HudOptions extends BrowserContextOptions {
  screen?: keyof typeof SCREENS;
  path?: string;
  /** False leaves the page at the login form. */
  login?: boolean;
}

export async function launchBrowser() {
  const executablePath = ["chromium", "chromium-browser", "google-chrome"].map((name) => Bun.which(name)).find(Boolean);
  if (!executablePath) throw new Error("Chromium is not installed. Run scripts/install-programs.sh.");
  const browser = await chromium.launch({
    executablePath,
    handleSIGINT: false,
    args: [
      "--disable-background-networking",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
      "--font-render-hinting=none",
    ],
  });

  /** The HUD in a fresh profile, logged in. Closing it throws if the page logged an error that was not expected. */
  async function open(server: { url: string; password: string }, options: HudOptions = {}) {
    const { screen = "desktop", path = "/", login = true, ...rest } = options;
    const context = await browser.newContext({ ...SCREENS[screen], baseURL: server.url, ...rest });
    context.setDefaultTimeout(STEP_TIMEOUT_MS);
    const page = await context.newPage();
    const errors: string[] = [];
    const expected: RegExp[] = [];
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (line) => line.type() === "error" && errors.push(`${line.text()} (${line.location().url})`));
    await page.goto(path);
    if (login) {
      await page.getByLabel("Password").fill(server.password);
      await page.getByRole("button", { name: "Log in" }).click();
      await page.getByLabel("Password").waitFor({ state: "detached" });
    }

    async function close() {
      const unexpected = errors.filter((error) => !expected.some((pattern) => pattern.test(error)));
      await context.close();
      if (unexpected.length > 0) throw new Error(`The page logged errors:\n${unexpected.join("\n")}`);
    }

    return {
      page,
      context,
      /** Chromium logs every refused request, so a test that provokes one says so. */
      expectError: (pattern: RegExp) => void expected.push(pattern),
      close,
      [Symbol.asyncDispose]: close,
    };
  }

  const close = () => browser.close();
  return { open, close, [Symbol.asyncDispose]: close };
}

/** What axe finds on the page as it stands, in the light theme and in the dark one. */
export async function axeViolations(page: Page): Promise<string[]> {
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axeSource);
  const found: string[] = [];
  for (const theme of ["dark", "light"] as const) {
    await page.emulateMedia({ colorScheme: theme });
    await page.locator(`html[data-theme=${theme}]`).waitFor();
    // Only colours differ between the themes, so one full run is enough.
    const runOnly = theme === "dark" ? ["color-contrast", "link-in-text-block"] : undefined;
    const options = JSON.stringify({ resultTypes: ["violations"], runOnly });
    const { violations } = await page.evaluate<AxeResults>(`axe.run(${options})`);
    for (const { id, nodes } of violations) {
      found.push(...nodes.map((node) => `${theme}: ${id}: ${node.html.slice(0, 160)}: ${node.failureSummary}`));
    }
  }
  return found;
}

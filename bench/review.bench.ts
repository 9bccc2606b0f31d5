// The Diff tab on the real server: 1,000 changed files, of which the first has 1,900 changed lines.
import { launchBrowser } from "../test/support/browser";
import { startHerd } from "../test/support/herd";
import { gitSync, writeFiles } from "../test/support/scratch";
import { type Figure, percentile, timeMs } from "./measure";
import { mainThreadTasksMs } from "./trace";

const FILES = 1000;
const ROUNDS = 5;

function tree(edited: boolean): Record<string, string> {
  const line = (n: number, changed: boolean) =>
    `export const value${n} = compute("item-${n}", ${changed ? n + 1 : n}); // A line of ordinary length.\n`;
  const file = (index: number) =>
    Array.from({ length: index === 0 ? 950 : 60 }, (_, n) => line(n, edited && (index === 0 || n % 20 < 3))).join("");
  return Object.fromEntries(Array.from({ length: FILES }, (_, n) => [`src/${String(n).padStart(4, "0")}.ts`, file(n)]));
}

export default async function (): Promise<Figure[]> {
  await using herd = await startHerd({ files: tree(false) });
  const task = await herd.start("SAY: Ready.", { agentProvider: "codex" });
  await herd.rested(task.id);
  writeFiles(task.worktreePath, tree(true));
  await herd.steer(task.id, "SAY: Changed.");
  await herd.when(task.id, (session) => session.diffSize?.files === FILES && session.phase === "idle");

  await using browser = await launchBrowser();
  await using hud = await browser.open(herd.server, { path: `/s/${task.desig}/timeline` });
  const { page } = hud;

  /** From the click on the tab of a freshly loaded page, by the page's own clock. */
  async function open() {
    await page.goto(`/s/${task.desig}/timeline`);
    return page.getByRole("link", { name: `Diff ${FILES}` }).evaluate(async (link: HTMLElement) => {
      const start = performance.now();
      async function painted(selector: string) {
        for (let frame = 0; !document.querySelector(selector); frame++) {
          if (frame > 3600) throw new Error(`${selector} never appeared`);
          await new Promise(requestAnimationFrame);
        }
        return performance.now() - start;
      }
      link.click();
      return { names: await painted("[data-name] button"), lines: await painted(".diff-code") };
    });
  }
  const rounds: { names: number; lines: number; git: number }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({
      ...(await open()),
      git: await timeMs(() => gitSync(task.worktreePath, "diff", "--output=/dev/null", "HEAD")),
    });
  }
  const median = (field: keyof (typeof rounds)[number]) =>
    percentile(
      rounds.map((round) => round[field]),
      0.5,
    );
  const paint = (what: string, field: "names" | "lines"): Figure => ({
    name: `Diff of ${FILES} files: from the click to the first ${what}`,
    value: `${(median(field) / median("git")).toFixed(1)}x (${median(field).toFixed(0)} ms)`,
    baseline: `git diff: ${median("git").toFixed(0)} ms`,
  });

  async function longest(what: string, work: () => Promise<unknown>): Promise<Figure> {
    const tasks = await mainThreadTasksMs(page, work);
    return {
      name: `Diff of ${FILES} files, ${what}: main-thread tasks over 50 ms of CPU`,
      value: `${tasks.filter((ms) => ms > 50).length} of ${tasks.length} (longest ${tasks[0]?.toFixed(0)} ms)`,
      target: "0",
    };
  }

  await page.goto(`/s/${task.desig}/timeline`);
  await page.getByRole("link", { name: `Diff ${FILES}` }).focus();
  // Plain selectors, since a search by role is itself a long task on this page.
  return [
    paint("file names", "names"),
    paint("lines", "lines"),
    await longest("opening", async () => {
      await page.keyboard.press("Enter");
      await page.waitForFunction(() => document.querySelector(".token.keyword"));
    }),
    await longest("scrolling", async () => {
      await page.mouse.move(900, 500);
      for (let step = 0; step < 40; step++) {
        await page.mouse.wheel(0, 1500);
        await Bun.sleep(100);
      }
    }),
    await longest("following an edit", async () => {
      await herd.steer(task.id, "RUN: echo new > a.txt");
      await page.waitForFunction(() => document.querySelector('[data-name="a.txt"]'));
    }),
  ];
}

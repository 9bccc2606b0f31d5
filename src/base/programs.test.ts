import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { cleanEnv, scratch, writeFiles } from "../../test/support/scratch";
import { packageRoot } from "./bundles";
import { bunCommand, programCommand, shellQuote } from "./programs";
import { run } from "./subprocess";
import { version } from "./version";

test("neither the launcher nor a self-spawn obeys the working directory's bunfig.toml or .env", async () => {
  using folder = scratch();
  writeFiles(folder.dir, {
    "bunfig.toml": 'preload = ["./preload.js"]',
    "preload.js": 'require("fs").writeFileSync("ran", "")',
    ".env": "FROM_DOTENV=1",
  });
  const options = { cwd: folder.dir, env: cleanEnv(folder.dir) };
  const launched = await run([join(packageRoot, "bin/shepherd"), "--version"], {
    ...options,
    env: { ...options.env, BUN_OPTIONS: "--preload ./preload.js" },
  });
  expect(launched.stdout).toContain(version);
  expect((await run(programCommand("src/cli/main.ts", "--version"), options)).stdout).toContain(version);
  expect((await run(bunCommand("-p", "process.env.FROM_DOTENV"), options)).stdout).toBe("undefined\n");
  expect(existsSync(join(folder.dir, "ran"))).toBe(false);
  expect(readFileSync(join(packageRoot, "lib/launch.sh"), "utf8")).toContain(bunCommand().slice(1).join(" "));
});

test("a quoted word comes out of the shell as it went in", async () => {
  const words = fc.sample(fc.string({ unit: "grapheme-ascii" }), { seed: 5, numRuns: 300 });
  const { stdout } = await run(["sh", "-c", shellQuote(["printf", "%s\\0", ...words])]);
  expect(stdout.split("\0").slice(0, -1)).toEqual(words);
});

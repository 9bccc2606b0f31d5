import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../../test/support/scratch";
import { until } from "../../test/support/until";
import { watchChanges } from "./watch";

test("the last of many quick rewrites is what the listener finds", async () => {
  using folder = scratch();
  const path = join(folder.dir, "file");
  const seen: string[] = [];
  const stop = watchChanges(folder.dir, (names) => seen.push(`${names}: ${readFileSync(path, "utf8")}`));
  for (let n = 1; n <= 100; n++) writeFileSync(path, String(n));
  await until("the change is told", () => seen.length > 0);
  stop();
  expect(seen[0]).toBe("file: 100");
});

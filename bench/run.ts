// `npm run bench [topic…]` prints each topic's figures as a Markdown table.
import { globSync } from "node:fs";
import type { Figure } from "./measure";

const wanted = process.argv.slice(2);
const topics = globSync("*.bench.ts", { cwd: import.meta.dir }).map((file) => file.replace(".bench.ts", ""));
const unknown = wanted.find((topic) => !topics.includes(topic));
if (unknown) throw new Error(`There is no benchmark "${unknown}". Known: ${topics.join(", ")}.`);

for (const topic of wanted.length > 0 ? wanted : topics.sort()) {
  const figures: Figure[] = await (await import(`./${topic}.bench.ts`)).default();
  console.log(`\n## ${topic}\n\n| What | Measured | Baseline | Target |\n| --- | --- | --- | --- |`);
  for (const { name, value, baseline = "", target = "" } of figures) {
    console.log(`| ${name} | ${value} | ${baseline} | ${target} |`);
  }
}
process.exit(0);

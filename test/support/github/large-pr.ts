import type { CheckSpec, Pr } from "./state";

const STAMP = "2027-01-01T00:00:00.0000000Z";
const LOG_BYTES = 1_000_000;

function failingLog(job: number) {
  const noise = `${STAMP} \x1b[32mpass\x1b[0m a test that went well and printed a line of ordinary length\n`;
  const end = [`AssertionError: expected 1 to be 2 in suite ${job}`, "##[error]Process completed with exit code 1."];
  return `${STAMP} ##[group]Run npm test\n${STAMP} ##[endgroup]\n${noise.repeat(LOG_BYTES / noise.length)}${end.map((line) => `${STAMP} ${line}\n`).join("")}`;
}

/** 250 threads and 150 checks, of which 5, on both pages, failed with a log of 1 MB. */
export function largePr({ annotatedChecks = 0 } = {}): Partial<Pr> {
  const checks = Array.from({ length: 150 }, (_, index): CheckSpec => {
    const failed = index % 30 === 29;
    const annotation = { databaseId: 9000 + index, level: "WARNING", message: `Unused variable in module ${index}.` };
    return {
      name: `test (${index})`,
      runId: "27325033780",
      url: `https://github.com/owner/repo/actions/runs/27325033780/job/${index}`,
      ...(failed && { conclusion: "FAILURE", failedStep: "Run npm test", log: failingLog(index) }),
      annotations: index >= 150 - annotatedChecks ? [annotation] : [],
    };
  });
  const threads = Array.from({ length: 250 }, (_, index) => ({
    id: `PRRT_${index}`,
    path: `src/module-${index % 25}.ts`,
    line: index + 1,
    comments: [
      { id: `PRRC_${index}`, body: `Point ${index}. ${"This branch does not handle an empty list. ".repeat(8)}` },
    ],
  }));
  return { mergeStateStatus: "UNSTABLE", checks, threads };
}

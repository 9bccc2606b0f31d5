import { isMap, isNode, LineCounter, parseDocument } from "yaml";
import { z } from "zod";
import { errorMessage } from "../../base/errors";
import type { PrConfig } from "./defaults";
import { readMergeArgs } from "./merge-args";

const flag = z.union([z.boolean(), z.stringbool()], "expected true or false");
const amount = z.preprocess(
  (value) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value.trim()) ? Number(value) : value),
  z.number("expected a number").nonnegative(),
);
const positive = amount.refine((value) => value > 0, "expected a number above 0");
const count = positive.refine(Number.isInteger, "expected a whole number");
const text = z.union([z.string(), z.number().transform(String)], "expected text (put it in quotes)");
const list = <Item extends z.ZodType>(item: Item) =>
  z.preprocess((value) => (Array.isArray(value) ? value : [value]), z.array(item));
const names = list(text.pipe(z.string().trim().min(1, "expected a name, not empty text")));
const choice = <const Values extends [string, ...string[]]>(...values: Values) =>
  z.string().trim().toLowerCase().pipe(z.enum(values));

const pattern = text.superRefine((source, context) => {
  try {
    RegExp(source);
  } catch (error) {
    context.addIssue(errorMessage(error));
  }
});
const band = z
  .strictObject({
    remainingPercent: positive.refine((value) => value <= 100, "expected 100 at most"),
    pollIntervalFactor: positive.optional(),
    pollIntervalMinutes: positive.optional(),
  })
  .refine((it) => it.pollIntervalFactor ?? it.pollIntervalMinutes, "give pollIntervalFactor or pollIntervalMinutes");
const mergeArgs = list(text).superRefine((args, context) => {
  const { problem } = readMergeArgs(args);
  if (problem) context.addIssue(problem);
});

type Shape<T> = {
  [Key in keyof T]: T[Key] extends unknown[] | string | number | boolean ? z.ZodType<T[Key]> : Shape<T[Key]>;
};
interface Section {
  [key: string]: z.ZodType | Section;
}
type Values = Record<string, unknown>;

const SHAPE: Shape<PrConfig> = {
  botUsernames: names,
  ignoreChecks: names,
  iterate: {
    fixAttemptsPerThread: count,
    stallTimeoutMinutes: amount,
    minimizeApprovals: flag,
    minimizeComments: choice("all", "bots", "none"),
    behindBaseHint: text,
    resolveOtherHumanThreads: choice("none", "outdated", "always"),
  },
  poll: { intervalSeconds: positive, timeoutSeconds: amount, debounceSeconds: amount, quietStatus: flag },
  watch: { readyDelayMinutes: amount, graphqlQuotaWarnings: list(band) },
  resolve: { shaPoll: { intervalMs: amount, maxAttempts: count } },
  checks: { ciTriggerEvents: names, ignoreLogLines: list(pattern) },
  mergeStatus: { blockingReviewerLogins: names },
  merge: { commandArgs: mergeArgs },
  actions: { autoMinimizeSuppressed: flag, autoMarkReady: flag, workWhileQueued: flag, neverCancelRuns: names },
};

/** Lays one file over `config`. A bad setting costs only itself; bad YAML costs the file. */
export function overlayConfig(config: PrConfig, source: string, warn: (line: number, problem: string) => void): void {
  const lineCounter = new LineCounter();
  const document = parseDocument(source.replace(/\r\n?/g, "\n"), { lineCounter, merge: true, prettyErrors: false });
  const [syntax] = document.errors;
  if (syntax) return warn(lineCounter.linePos(syntax.pos[0]).line, `${syntax.message}. The file is ignored.`);

  const complain = (path: PropertyKey[], problem: string): void => {
    const parent = document.getIn(path.slice(0, -1), true);
    const node = isMap(parent)
      ? parent.items.find((pair) => String(pair.key) === path.at(-1))?.key
      : document.getIn(path, true);
    const offset = [node, parent].find(isNode)?.range?.[0] ?? 0;
    warn(lineCounter.linePos(offset).line, `${path.join(".") || "the file"}: ${problem}. It is ignored.`);
  };
  const overlay = (target: Values, section: Section, given: unknown, path: string[]): void => {
    if (given === null) return;
    if (typeof given !== "object" || Array.isArray(given)) return complain(path, "expected `key: value` lines");
    for (const [key, value] of Object.entries(given as Values)) {
      const schema = Object.hasOwn(section, key) ? section[key] : undefined;
      if (!schema) complain([...path, key], `no such setting (known here: ${Object.keys(section).join(", ")})`);
      else if (!(schema instanceof z.ZodType)) overlay(target[key] as Values, schema, value, [...path, key]);
      else if (value !== null) {
        const { data, error } = schema.safeParse(value);
        const [issue] = error?.issues ?? [];
        if (issue) complain([...path, key, ...issue.path], issue.message);
        else target[key] = data;
      }
    }
  };
  try {
    overlay(config as unknown as Values, SHAPE, document.toJS(), []);
  } catch (error) {
    // An alias without its anchor is found only now, and without a position.
    const line = source.split("\n").findIndex((it) => /(^|[\s[,])\*/.test(it)) + 1;
    warn(line || 1, `${errorMessage(error)} (put text that starts with * in quotes). The file is ignored.`);
  }
}

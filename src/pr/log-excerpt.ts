import { stripControls, truncate } from "../base/text";

const MAX_EXCERPT_LENGTH = 4000;
/** So that one minified line cannot fill the excerpt. */
const MAX_LINE_LENGTH = 500;
/** Of a log that marks no steps. */
const LINES_AROUND_ERROR = 16;
const LAST_LINES = 28;

/** Of raw log; well over an excerpt even with timestamps and colour. */
const WINDOW_LENGTH = 32_768;

const STEP_START = "##[group]Run ";
const ERROR_MARK = "##[error]";
/** Also straight after a colour code. */
const ERROR_WORD = /(?:\b|\dm)(?:errors?|fail(?:ed|ure)?|fatal|panic|exception)\b/i;
const TIMESTAMP = /^\ufeff?(\d{4}-\d\d-\d\dT[\d:.]+Z ?)?/;

/** The part of a job's log that says why it failed. */
export function logExcerpt(log: string, ignoredPatterns: string[]): string {
  const ignored = ignoredPatterns.map((source) => new RegExp(source));
  const clean = (text: string): string[] =>
    text
      .split(/\r\n?|\n/)
      .map((line) => stripControls(line.replace(TIMESTAMP, "")).replace(/^##\[(end)?group\]/, ""))
      .map((line) => truncate(line.trimEnd(), MAX_LINE_LENGTH))
      .filter((line) => line !== "" && !ignored.some((pattern) => pattern.test(line)));

  const step = failedStep(log);
  const gate = gateResults(step ?? log);
  if (gate) return fit([...gate, ...clean(step ?? log).filter((line) => /exit code \d+/.test(line))]);
  if (step !== null) return fit(cleanEnds(step, clean));

  const lines = clean(log);
  const marked = lines.findIndex((line) => line.includes(ERROR_MARK));
  const at = marked >= 0 ? marked : lines.findIndex((line) => ERROR_WORD.test(line));
  if (at < 0) return fit(lines.slice(-LAST_LINES));
  return fit(lines.slice(Math.max(0, at - LINES_AROUND_ERROR), at + LINES_AROUND_ERROR + 1));
}

/** The output of the first step that failed, without the script and environment that the runner prints first. */
function failedStep(log: string): string | null {
  // A step that passed can print error marks too, as a linter's problem matcher does.
  const exit = log.indexOf(`${ERROR_MARK}Process completed with exit code`);
  const error = exit >= 0 ? exit : log.indexOf(ERROR_MARK);
  const start = error < 0 ? -1 : log.lastIndexOf(STEP_START, error);
  if (start < 0) return null;
  const lineEnd = (at: number): number => (log.indexOf("\n", at) + 1 || log.length + 1) - 1;
  const next = [STEP_START, "Post job cleanup.", "Cleaning up orphan processes"]
    .map((mark) => log.indexOf(mark, error))
    .filter((at) => at >= 0);
  const end = exit >= 0 ? lineEnd(exit) : Math.min(log.length, ...next);
  const header = log.indexOf("##[endgroup]", start);
  const output = lineEnd(header >= 0 && header < error ? header : start);
  return log.slice(start, lineEnd(start)) + log.slice(output, end);
}

/** Cleans only what `fit` could keep of a long step: the lines from its first error, and its end. */
function cleanEnds(step: string, clean: (text: string) => string[]): string[] {
  for (let length = WINDOW_LENGTH; length < step.length; length *= 4) {
    const cut = step.lastIndexOf("\n", step.length - length) + 1;
    const tail = clean(step.slice(cut));
    if (tail.join("\n").length <= MAX_EXCERPT_LENGTH) continue;
    const error = step.slice(0, cut).search(ERROR_WORD);
    const head = error < 0 ? "" : step.slice(step.lastIndexOf("\n", error) + 1, Math.min(cut, error + WINDOW_LENGTH));
    return [...clean(head), ...tail];
  }
  return clean(step);
}

/** A gate job only restates other jobs' results, so only the unsuccessful ones are worth showing. */
function gateResults(text: string): string[] | null {
  const at = text.lastIndexOf("Job results:");
  if (at < 0) return null;
  const rest = text.slice(at, at + 65_536).replace(new RegExp(TIMESTAMP, "gm"), "");
  const json = /^Job results:\s*(\{.*\}(?=[ \r]*$)|\{[\s\S]*?^\})/m.exec(rest)?.[1];
  try {
    const jobs = Object.entries(JSON.parse(json ?? "") as Record<string, { result?: string } | string>)
      .map(([name, job]) => `${name}: ${typeof job === "string" ? job : job.result}`)
      .filter((line) => !/: (success|skipped)$/.test(line));
    return jobs.length > 0 ? ["Job results:", ...jobs.map(stripControls)] : null;
  } catch {
    return null;
  }
}

/** Keeps the end, where tools sum up, and the first error if that would otherwise be cut. */
function fit(lines: string[]): string {
  const taken = (from: string[], budget: number): string[] => {
    let left = budget;
    const over = from.findIndex((line) => (left -= line.length + 1) < 0);
    return over < 0 ? from : from.slice(0, over);
  };
  const last = (budget: number): string[] => taken(lines.toReversed(), budget).reverse();
  const whole = last(MAX_EXCERPT_LENGTH);
  if (whole.length === lines.length) return whole.join("\n");

  const cutAt = lines.length - whole.length;
  const firstError = lines.findIndex((line, index) => index < cutAt && ERROR_WORD.test(line));
  const head = firstError < 0 ? [] : taken(lines.slice(firstError, cutAt), MAX_EXCERPT_LENGTH / 3);
  const opening = [...head, "[…]"].join("\n");
  return [opening, ...last(MAX_EXCERPT_LENGTH - opening.length)].join("\n");
}

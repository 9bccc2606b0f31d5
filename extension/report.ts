// The text that goes with a capture.
import { fenceUntrusted, truncate } from "../src/base/text";
import type { PageFacts } from "./page";

/** Together they keep a report within an issue's 16,000 characters, with room for the note. */
const MAX_LINES = 10;
const LINE_CHARS = 500;
const SECRET_PARAMETER =
  /([?&#;][\w.-]*(?:token|secret|passw|key|sig|auth|session|code|credential|jwt)[\w.-]*=)[^&#\s"']+/gi;

/** Hides the credentials that URLs commonly carry. */
function mask(text: string): string {
  return text.replace(SECRET_PARAMETER, "$1…").replace(/(\/\/)[^\s/@]+@/g, "$1");
}

function section(title: string, all: string[]): string[] {
  const lines = [...new Set(all)];
  const shown = lines.slice(-MAX_LINES).map((line) => `- ${truncate(mask(line), LINE_CHARS)}`);
  const count = lines.length > MAX_LINES ? ` (the last ${MAX_LINES} of ${lines.length})` : "";
  return shown.length > 0 ? [`${title}${count}:`, ...shown] : [];
}

export function pageReport(page: PageFacts): string {
  return [
    `Title: ${truncate(mask(page.title), LINE_CHARS)}`,
    `URL: ${truncate(mask(page.url), LINE_CHARS)}`,
    ...section("Console errors", page.consoleErrors),
    ...section("Failed requests", page.failedRequests),
  ].join("\n");
}

export function taskPrompt(note: string, report: string): string {
  return `${note}\n\nCaptured from a browser tab:\n${fenceUntrusted("web page", report)}`;
}

/** An indented block, which nothing in it can end, and in which no one is mentioned. */
export function issueBody(note: string, report: string): string {
  return `${note}\n\nCaptured from a browser tab:\n\n${report.replace(/^/gm, "    ")}\n`;
}

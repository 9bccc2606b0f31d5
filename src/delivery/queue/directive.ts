// What the build queue says to the agent.
import { shellQuote } from "../../base/programs";
import { fenceUntrusted } from "../../base/text";
import type { QueueStep } from "./wire";

export interface DirectiveArguments {
  autopilot: boolean;
  /** The agent ingress. */
  baseUrl: string;
  sessionId: string;
  /** The file that holds the session's key. curl reads it, so the key stays out of the prompt and the transcript. */
  headerFile: string;
}

export function buildQueueDirective({ autopilot, baseUrl, sessionId, headerFile }: DirectiveArguments): string {
  const url = `${baseUrl}/api/sessions/${sessionId}/queue`;
  const curl = (...rest: string[]): string => shellQuote(["curl", "-sS", "-H", `@${headerFile}`, ...rest]);
  const send = (method: string, path: string, body: object): string =>
    curl("-X", method, "-H", "Content-Type: application/json", "-d", JSON.stringify(body), url + path);
  const steps = [
    { id: "step-1", title: "First step", detail: "What to change, and how to check it" },
    { id: "step-2", title: "Second step" },
  ];
  const policy = autopilot
    ? "Your queue is approved in advance: start on it as soon as you have written it."
    : "Once you have written the queue, end your turn. The operator may edit it, and you will be told when it is approved. Start no step before then.";
  return `This session has a build queue: an ordered list of steps that you write and then carry out yourself, and by which the operator follows your progress. Write it before you change any code; if this session starts in planning, once the plan is released. ${policy}
Mark a step active when you start it, and done or skipped when you leave it. When you learn that the list is wrong, write it again, keeping the ids of the steps that stay.
Use the queue_write and queue_step tools of the shepherd MCP server, or these commands. Each answers with the whole queue.
${send("PUT", "", { steps })}
${send("POST", "/steps/step-1", { status: "active" })}
${curl(url)}`;
}

function listed(steps: QueueStep[]): string {
  const lines = steps.map(({ id, title, detail, status }) => `[${status}] ${id}: ${title}${detail && `\n  ${detail}`}`);
  return fenceUntrusted("build queue", lines.join("\n"));
}

export function beginText(steps: QueueStep[]): string {
  return `Your build queue is approved, and may have been edited. Carry it out as it stands now, marking each step as you go.\n\n${listed(steps)}`;
}

export function reminderText(steps: QueueStep[]): string {
  const pending = steps.filter(({ status }) => status === "pending").map((step) => ({ ...step, detail: "" }));
  return `Your build queue has pending steps and none is active. Carry on with the next, or mark those that are done or no longer needed.\n\n${listed(pending)}`;
}

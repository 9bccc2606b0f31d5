// What the plan gate says to the agent.
import { fenceUntrusted } from "../../base/text";

export const PLAN_FILE = ".shepherd-plan.md";

export function planningInstructions(isUnattended: boolean): string {
  const ask = isUnattended
    ? "Nobody is watching, so settle open points yourself and state your assumptions. Use the plan_questions tool only for what you cannot go on without."
    : "If a choice is the operator's to make, ask it with the plan_questions tool of the shepherd MCP server and end your turn.";
  return `This session starts in planning. Study the task and the code, write your plan to ${PLAN_FILE} at the top of the worktree, and end your turn without asking for leave. Say what you will change and why, what could break, and how you will verify the result. ${ask}
A reviewer reads the plan, and its findings come back to you. Until Shepherd tells you that the plan is released, change no other file, commit nothing and open no pull request. Never commit ${PLAN_FILE}.`;
}

export const RELEASED = `The plan is released. Carry out ${PLAN_FILE} now.`;
export const RELEASED_BY_REPLY = `The plan is released: the operator's message is the go-ahead. Carry out ${PLAN_FILE}, with any changes that the message asks for.`;
export const PLAN_MISSING = `There is no plan to review yet. Write it to ${PLAN_FILE} at the top of the worktree (under 1 MB), then end your turn.`;

export function findingsText(findings: string[]): string {
  const list = fenceUntrusted("plan review", findings.map((finding, index) => `${index + 1}. ${finding}`).join("\n"));
  return `The reviewer asks for changes to your plan.\n\n${list}\n\nRevise ${PLAN_FILE}: settle each finding, or say there why it is mistaken. Then end your turn. You are still planning.`;
}

export function answersText(answers: string[]): string {
  const list = answers.map((answer) => `- ${answer}`).join("\n");
  return `The operator has answered your questions.\n\n${list}\n\nWork the answers into ${PLAN_FILE}, then end your turn. You are still planning.`;
}

export function amendmentText(text: string, isPlanning: boolean): string {
  const next = isPlanning ? `\n\nThis does not release the plan. Bring ${PLAN_FILE} in line, then end your turn.` : "";
  return `The operator has amended the task. Where the two differ, the amendment holds.\n\n${text}${next}`;
}

export function amendedNotice(designation: string): string {
  return `The operator has amended the task. If you have not seen how, run \`shepherd plan show ${designation}\` and read its amendments.`;
}

import { Fault } from "../../base/errors";
import { owe, type PlanState } from "./decide";
import { answersText } from "./texts";
import type { AskedQuestion, PlanAnswer, PlanQuestion } from "./wire";

const isOpen = ({ answer }: AskedQuestion): boolean => answer === null;

export function hasOpenQuestions(state: PlanState): boolean {
  return state.questions.some(isOpen);
}

/** They replace those that are still open. */
export function withQuestions(state: PlanState, questions: PlanQuestion[]): PlanState {
  const counter = state.counter + 1;
  const asked = questions.map((question) => ({ ...question, blockId: `questions-${counter}`, answer: null }));
  return { ...state, counter, questions: [...state.questions.filter((question) => !isOpen(question)), ...asked] };
}

export function answerLines(questions: AskedQuestion[]): string[] {
  return questions.flatMap(({ prompt, answer }) => (answer === null ? [] : `${prompt} Answer: ${answer}`));
}

/** The agent hears a block's answers together, once the last is given. */
export function withAnswers(state: PlanState, answers: PlanAnswer[]): PlanState {
  const questions = [...state.questions];
  for (const given of answers) {
    const index = questions.findIndex(({ blockId, id }) => blockId === given.blockId && id === given.questionId);
    const question = questions[index];
    if (!question || !isOpen(question)) {
      throw new Fault(409, "question_not_open", `The plan has no open question "${given.questionId}".`);
    }
    questions[index] = { ...question, answer: answerText(question, given) };
  }
  const next = { ...state, questions };
  if (hasOpenQuestions(next)) return next;
  return owe(next, answersText(answerLines(questions.filter(({ blockId }) => blockId === answers[0]?.blockId))));
}

/** A steer of the operator's stands for the answers that are missing. */
export function withReply(state: PlanState, text: string): PlanState {
  const blockId = state.questions.find(isOpen)?.blockId;
  const earlier = answerLines(state.questions.filter((question) => question.blockId === blockId));
  const questions = state.questions.map((question) => ({ ...question, answer: question.answer ?? text }));
  return earlier.length > 0 ? owe({ ...state, questions }, answersText(earlier)) : { ...state, questions };
}

function answerText({ id, kind, options }: AskedQuestion, { optionIndices = [], text = "" }: PlanAnswer): string {
  const refuse = (problem: string): never => {
    throw new Fault(400, "invalid_input", `The answer to "${id}" ${problem}.`);
  };
  const chosen = [...new Set(optionIndices)].map((index) => options[index] ?? refuse("names an option that it lacks"));
  if (kind === "single" && chosen.length > 1) refuse("takes only one option");
  return [...chosen, text.trim()].filter(Boolean).join("; ") || refuse("is empty");
}

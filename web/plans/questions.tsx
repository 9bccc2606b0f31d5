import { type ReactNode, useId, useState } from "react";
import type { AskedQuestion, PlanAnswer } from "../../src/delivery/plans/wire";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { Input } from "../ui/field";
import { useAttempt } from "../ui/toast";
import styles from "./plans.module.css";

type Given = Required<Pick<PlanAnswer, "optionIndices" | "text">>;
const BLANK: Given = { optionIndices: [], text: "" };

/** `open` is of one block. */
export function Questions({ id, open }: { id: string; open: AskedQuestion[] }): ReactNode {
  const [given, setGiven] = useState(new Map<string, Given>());
  const [busy, attempt] = useAttempt();
  const answers = open.map(({ blockId, id: questionId }) => ({
    blockId,
    questionId,
    ...(given.get(questionId) ?? BLANK),
  }));
  const isComplete = answers.every(({ optionIndices, text }) => optionIndices.length > 0 || text.trim());
  const send = (): Promise<unknown> =>
    api.call("POST /api/sessions/:id/answer-plan-questions", { params: { id }, body: { answers } });
  return (
    <form
      className={styles.questions}
      onSubmit={(event) => {
        event.preventDefault();
        if (isComplete && !busy) void attempt(send);
      }}
    >
      {open.map((question) => (
        <Question
          key={question.id}
          question={question}
          given={given.get(question.id) ?? BLANK}
          onChange={(next) => setGiven(new Map(given).set(question.id, next))}
        />
      ))}
      <Button type="submit" disabled={busy || !isComplete}>
        {open.length > 1 ? "Send answers" : "Send answer"}
      </Button>
    </form>
  );
}

function Question(props: { question: AskedQuestion; given: Given; onChange(given: Given): void }): ReactNode {
  const { question, given, onChange } = props;
  const { prompt, kind, options } = question;
  const name = useId();
  const choose = (index: number, isChosen: boolean): void => {
    const others = kind === "multi" ? given.optionIndices.filter((other) => other !== index) : [];
    onChange({ ...given, optionIndices: isChosen ? [...others, index].sort((a, b) => a - b) : others });
  };
  return (
    <fieldset className={styles.question}>
      <legend>{prompt}</legend>
      <div>
        {options.map((option, index) => (
          <label key={index}>
            <input
              type={kind === "multi" ? "checkbox" : "radio"}
              name={name}
              checked={given.optionIndices.includes(index)}
              onChange={(event) => choose(index, event.target.checked)}
            />
            {option}
          </label>
        ))}
        <Input
          aria-label={`Your own answer to: ${prompt}`}
          placeholder={options.length > 0 ? "Or in your own words" : "Your answer"}
          maxLength={8000}
          value={given.text}
          onChange={(event) => onChange({ ...given, text: event.target.value })}
        />
      </div>
    </fieldset>
  );
}

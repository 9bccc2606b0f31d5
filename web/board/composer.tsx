// The chat's text field, which completes `@` names and says who will get the message.
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import type { BoardAgent } from "../../src/hub/board-wire";
import { mentionsIn } from "../../src/hub/names";
import { useStored } from "../data/cell";
import { Button } from "../ui/button";
import { useAttempt } from "../ui/toast";
import styles from "./chat.module.css";

const NAMES_OFFERED = 6;

interface ComposerProps {
  workspaceId: string;
  agents: BoardAgent[];
  everyone: string;
  send(body: string, target: string | null): Promise<unknown>;
}

export function Composer({ workspaceId, agents, everyone, send }: ComposerProps): ReactNode {
  const [text, setText] = useStored(`board-draft:${workspaceId}`, "");
  const [caret, setCaret] = useState<number | null>(null);
  const [step, setStep] = useState(0);
  const [busy, run] = useAttempt();
  const field = useRef<HTMLTextAreaElement>(null);
  const movedTo = useRef<number | null>(null);
  const listId = useId();
  useLayoutEffect(() => {
    if (movedTo.current !== null) field.current?.setSelectionRange(movedTo.current, movedTo.current);
    movedTo.current = null;
  });

  const typed = caret === null ? undefined : /(?<![\w.])@([\w-]*)$/.exec(text.slice(0, caret))?.[1];
  const fits = ({ name }: BoardAgent): boolean =>
    typed !== undefined && name.toLowerCase().includes(typed.toLowerCase());
  const offered = agents.filter(fits).slice(0, NAMES_OFFERED);
  const current = offered.at(step % offered.length);
  const target = mentionsIn(text)
    .map((name) => agents.find((agent) => agent.name.toLowerCase() === name.toLowerCase()))
    .find(Boolean);

  function complete({ name }: BoardAgent): void {
    const start = `${text.slice(0, (caret ?? 0) - (typed?.length ?? 0))}${name} `;
    setText(start + text.slice(caret ?? 0));
    setCaret(null);
    movedTo.current = start.length;
  }

  async function submit(): Promise<void> {
    if (!busy && text.trim() && (await run(() => send(text.trim(), target?.name ?? null)))) setText("");
  }

  function onKeyDown(event: KeyboardEvent): void {
    const { key, shiftKey, nativeEvent } = event;
    if (nativeEvent.isComposing || shiftKey) return;
    if (current && (key === "Enter" || key === "Tab")) complete(current);
    else if (current && (key === "ArrowDown" || key === "ArrowUp")) setStep(step + (key === "ArrowDown" ? 1 : -1));
    else if (current && key === "Escape") setCaret(null);
    else if (key === "Enter") void submit();
    else return;
    event.preventDefault();
  }

  return (
    <div className={styles.composer}>
      {current && (
        <div id={listId} className={styles.names} role="listbox" aria-label="Agents">
          {offered.map((agent) => (
            <div
              key={agent.name}
              id={`${listId}-${agent.name}`}
              role="option"
              tabIndex={-1}
              aria-selected={agent === current}
              onMouseDown={(event) => {
                event.preventDefault();
                complete(agent);
              }}
            >
              {agent.name} <span>{agent.presence === "live" ? agent.repo : "offline"}</span>
            </div>
          ))}
        </div>
      )}
      <textarea
        ref={field}
        aria-label="Message"
        aria-autocomplete="list"
        aria-controls={current && listId}
        aria-activedescendant={current && `${listId}-${current.name}`}
        placeholder="Write to the agents; @ picks one"
        rows={2}
        value={text}
        readOnly={busy}
        onChange={({ target: { value, selectionStart } }) => {
          setText(value);
          setCaret(selectionStart);
          setStep(0);
        }}
        onClick={() => setCaret(null)}
        onBlur={() => setCaret(null)}
        onKeyDown={onKeyDown}
      />
      <div className={styles.send}>
        <span className="truncate">To {target?.name ?? everyone}</span>
        <Button disabled={busy || !text.trim()} onClick={submit}>
          Send
        </Button>
      </div>
    </div>
  );
}

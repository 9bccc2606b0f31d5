import { CornerDownLeft } from "lucide-react";
import { type ReactNode, useState } from "react";
import { api } from "../data/api";
import { plural } from "../data/format";
import type { Entry } from "../data/herd-store";
import { useDraft } from "../prompt/draft";
import { visible } from "../session/code/visible";
import { Button, IconButton } from "../ui/button";
import { Input } from "../ui/field";
import { InlineText } from "../ui/inline-text";
import { isComposing } from "../ui/keyboard";
import { useAttempt } from "../ui/toast";
import { readAsk } from "./ask";
import styles from "./resolve.module.css";

/** A subject of more lines is a block of code, of which the menu may hold only the end. */
const BRIEF_LINES = 3;
/** A longer subject scrolls in a box of its own, so that its options and the next row stay in view. */
const LONG_LINES = 10;
const LONG_CHARS = 500;
/** Of a longer message only the end is shown at first, since that is where it asks. */
const SHOWN_CHARS = 360;

interface AnswerProps {
  entry: Entry;
  showScreen: boolean;
  /** Shown when the prompt can be answered, or read whole, only in the terminal. */
  terminalLink: ReactNode;
}

/** The menu on screen, or the question that ended the turn. */
export function Answer({
  entry: { session, block, question, hold },
  showScreen,
  terminalLink,
}: AnswerProps): ReactNode {
  const draft = useDraft(`answer:${session.id}`);
  const [busy, attempt] = useAttempt();
  const { text: asked, subject, options } = readAsk(block, question);
  const chars = subject.join("\n").length;
  const long = subject.length > LONG_LINES || chars > LONG_CHARS;
  const brief = subject.length <= BRIEF_LINES && !long;
  const takesText = block ? block.takesText : hold?.code === "question";

  const answer = (text: string): Promise<unknown> =>
    api.call("POST /api/sessions/:id/answer", { params: { id: session.id }, body: { answer: text, block: block?.id } });
  const reply = (): unknown => draft.ready && attempt(() => draft.send(({ text }) => answer(text)));

  return (
    <>
      <Asked text={asked || "The agent waits for you."} verbatim={block !== null} />
      {subject.length > 0 && (showScreen || options.length > 0) && (
        <>
          <div
            className={styles.subject}
            data-brief={brief && options.length > 0}
            data-long={long}
            tabIndex={long ? 0 : undefined}
          >
            {subject.map((line, index) => (
              <code key={index}>{visible(line)}</code>
            ))}
          </div>
          {long && (
            <p className="faint">
              {plural(subject.length, "line")}, {chars.toLocaleString("en")} characters. Scroll to read all of it.
            </p>
          )}
        </>
      )}
      {block?.authUrl?.startsWith("https://") && (
        <p>
          <a href={block.authUrl} target="_blank" rel="noreferrer">
            Log in at {URL.parse(block.authUrl)?.host}
          </a>
        </p>
      )}
      <div className={styles.choices}>
        {options.map((option, index) => (
          <Button
            key={index}
            className={styles.option}
            disabled={busy}
            data-choice
            // The second click of a double click would land on whichever prompt moves under the pointer.
            onClick={(event) => event.detail <= 1 && attempt(() => answer(option.answer))}
          >
            <span className={styles.number} aria-hidden>
              {index + 1}
            </span>
            <span>{option.label}</span>
          </Button>
        ))}
        {takesText && (
          <div className={styles.reply}>
            <Input
              aria-label={`Reply to ${session.desig}`}
              placeholder={options.length > 0 ? "Or write a reply" : "Write a reply"}
              enterKeyHint="send"
              value={draft.text}
              onChange={(event) => draft.setText(event.target.value)}
              onKeyDown={(event) => event.key === "Enter" && !isComposing(event.nativeEvent) && reply()}
            />
            <IconButton icon={CornerDownLeft} label="Send reply" disabled={!draft.ready} onClick={reply} />
          </div>
        )}
        {(!brief || (options.length === 0 && !takesText)) && terminalLink}
      </div>
    </>
  );
}

/** A menu's text is `verbatim`: it may be a command, in which every character counts. */
function Asked({ text, verbatim }: { text: string; verbatim: boolean }): ReactNode {
  const [whole, setWhole] = useState(false);
  if (verbatim) return <p className={styles.text}>{text}</p>;
  const cut = !whole && text.length > SHOWN_CHARS;
  return (
    <p className={styles.text}>
      {cut && (
        <button type="button" className={styles.more} onClick={() => setWhole(true)}>
          Show the start
        </button>
      )}
      <InlineText text={cut ? text.slice(-SHOWN_CHARS).replace(/^[^\n]*\n+(?=\S)|^\S*\s+/, "") : text} />
    </p>
  );
}

import { Paperclip, X } from "lucide-react";
import { type KeyboardEvent, type ReactNode, type Ref, useId, useRef, useState } from "react";
import { useApi } from "../data/use-api";
import { IconButton } from "../ui/button";
import { isComposing, isTouch } from "../ui/keyboard";
import type { Draft } from "./draft";
import styles from "./prompt-editor.module.css";

const MAX_COMPLETIONS = 6;

interface PromptEditorProps {
  draft: Draft;
  label: string;
  placeholder?: string;
  /** Called only while `draft.ready`. */
  onSubmit(): void;
  /** `message` is one line that grows, and Enter sends it. `task` is tall, and Enter starts a new line. */
  kind?: "message" | "task";
  /** Whose `/` commands to complete. */
  commands?: { repo: string; provider: string } | null;
  ref?: Ref<HTMLTextAreaElement>;
  /** Controls at the end of the box, such as the button that sends. */
  children?: ReactNode;
}

export function PromptEditor(props: PromptEditorProps): ReactNode {
  const { draft, label, placeholder, onSubmit, kind = "message", commands, ref, children } = props;
  const listId = useId();
  const picker = useRef<HTMLInputElement>(null);
  const [chosen, setChosen] = useState(0);
  const [dismissedAt, setDismissedAt] = useState<string>();

  const typed = /^\/\S*$/.test(draft.text) && draft.text !== dismissedAt ? draft.text.toLowerCase() : null;
  const known = useApi("GET /api/commands", typed && commands ? { query: commands } : null).data ?? [];
  const completions = known
    .filter(({ name }) => typed && name.toLowerCase().includes(typed.slice(1)))
    .sort((a, b) => Number(b.name.startsWith(draft.text)) - Number(a.name.startsWith(draft.text)))
    .slice(0, MAX_COMPLETIONS);
  const completion = completions[chosen];

  function keyDown(event: KeyboardEvent): void {
    if (isComposing(event.nativeEvent)) return;
    const { key, shiftKey } = event;
    const withModifier = event.ctrlKey || event.metaKey;
    if (completion && (key === "ArrowDown" || key === "ArrowUp")) {
      setChosen((chosen + (key === "ArrowDown" ? 1 : completions.length - 1)) % completions.length);
    } else if (completion && key === "Escape") {
      setDismissedAt(draft.text);
    } else if (completion && !shiftKey && !withModifier && (key === "Tab" || key === "Enter")) {
      draft.setText(`${completion.name} `);
    } else if (key === "Enter" && (withModifier || (kind === "message" && !shiftKey && !isTouch()))) {
      if (draft.ready) onSubmit();
    } else return;
    event.preventDefault();
    event.stopPropagation();
  }

  return (
    <div
      className={styles.editor}
      data-kind={kind}
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => {
        if (event.dataTransfer.files.length === 0) return;
        event.preventDefault();
        draft.attach([...event.dataTransfer.files]);
      }}
    >
      {completion && (
        <ul id={listId} role="listbox" aria-label="Commands" className={styles.completions}>
          {completions.map(({ name, description }, index) => (
            <li
              key={name}
              id={`${listId}-${index}`}
              role="option"
              aria-selected={index === chosen}
              onMouseDown={(event) => event.preventDefault()}
              onClick={() => draft.setText(`${name} `)}
            >
              <code>{name}</code>
              <span className="truncate faint">{description}</span>
            </li>
          ))}
        </ul>
      )}
      {(draft.files.length > 0 || draft.uploading) && (
        <ul className={styles.files} aria-label="Attachments">
          {draft.files.map(({ name, path }) => (
            <li key={path}>
              <span className="truncate">{name}</span>
              <IconButton icon={X} label={`Remove ${name}`} onClick={() => draft.detach(path)} />
            </li>
          ))}
          {draft.uploading && <li className="faint">Uploading…</li>}
        </ul>
      )}
      <div className={styles.text} data-text={draft.text.slice(0, 4000)}>
        <textarea
          ref={ref}
          rows={1}
          aria-label={label}
          aria-autocomplete={commands ? "list" : undefined}
          aria-controls={completion && listId}
          aria-activedescendant={completion && `${listId}-${chosen}`}
          data-autofocus
          placeholder={placeholder}
          value={draft.text}
          onChange={(event) => {
            setChosen(0);
            draft.setText(event.target.value);
          }}
          onKeyDown={keyDown}
          onPaste={(event) => {
            // Office programs put a picture of the copied text beside the text itself.
            const { files, types } = event.clipboardData;
            if (files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
            event.preventDefault();
            draft.attach([...files]);
          }}
        />
      </div>
      <div className={styles.controls}>
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={(event) => {
            draft.attach([...(event.target.files ?? [])]);
            event.target.value = "";
          }}
        />
        <IconButton icon={Paperclip} label="Attach files" onClick={() => picker.current?.click()} />
        {children}
      </div>
    </div>
  );
}

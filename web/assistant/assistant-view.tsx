import { ArrowLeft, ArrowUp, RotateCcw, Square } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useMemo, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import type { Chat, ChatMessage } from "../../src/assistant/wire";
import { api, randomKey } from "../data/api";
import { useStored } from "../data/cell";
import { useHerd, useIsLive, useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { visible } from "../session/code/visible";
import { Markdown } from "../session/markdown";
import reading from "../session/reading.module.css";
import { IconButton } from "../ui/button";
import { confirm } from "../ui/dialog";
import { Select } from "../ui/field";
import { isComposing, isTouch } from "../ui/keyboard";
import { EmptyState, Notice, Spacer } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { attempt, useAttempt } from "../ui/toast";
import { ActionCard } from "./action-card";
import styles from "./assistant.module.css";

async function reset(): Promise<void> {
  const text = "The Assistant forgets this conversation. The log of its actions stays.";
  if (await confirm({ title: "Start a new conversation?", text, action: "Start anew" })) {
    await attempt(() => api.call("DELETE /api/assistant"));
  }
}

export function AssistantView(): ReactNode {
  const { data, error, reload } = useApi("GET /api/assistant", {});
  useServerEvent("assistant:changed", reload);
  const working = useIsLive() && data?.working === true;
  const sessions = useHerd();
  const [chosen, setChosen] = useState("");
  const about = sessions.find(({ desig }) => desig === chosen)?.desig;
  return (
    <>
      <div className={styles.header}>
        <IconButton icon={ArrowLeft} label="Back to the herd" className="phone-only" onClick={() => navigate("/")} />
        <h1>Assistant</h1>
        <Spacer />
        <Select aria-label="About" value={about ?? ""} onChange={(event) => setChosen(event.target.value)}>
          <option value="">About the herd</option>
          {sessions.map(({ id, desig }) => (
            <option key={id} value={desig}>
              About {desig}
            </option>
          ))}
        </Select>
        <IconButton icon={RotateCcw} label="New conversation" onClick={reset} />
      </div>
      <div className={reading.scroller} tabIndex={0} role="region" aria-label="Conversation">
        <div className={reading.column}>
          {error && <Notice tone="danger">{error.message}</Notice>}
          {data && <Conversation chat={data} />}
          {working && (
            <p className={reading.activity}>
              <StateGlyph kind="working" />
              Working
            </p>
          )}
        </div>
      </div>
      <Composer about={about} working={working} />
    </>
  );
}

function Conversation({ chat: { messages, actions } }: { chat: Chat }): ReactNode {
  const entries = [
    ...messages.map((message, n) => ({ at: message.ts, node: <Message key={`message ${n}`} message={message} /> })),
    ...actions.map((action) => ({ at: action.at, node: <ActionCard key={action.id} action={action} /> })),
  ];
  if (entries.length > 0) return entries.sort((a, b) => a.at - b.at).map(({ node }) => node);
  return (
    <EmptyState title="Ask about the herd, or tell it what to do">
      The Assistant reads sessions, diffs and pull requests. Settings says which actions it may take, and which it asks
      you about first.
    </EmptyState>
  );
}

function Message({ message: { role, text, error } }: { message: ChatMessage }): ReactNode {
  if (role === "assistant") return <Markdown text={text} />;
  return (
    <>
      <div className={reading.prompt}>
        <p>{visible(text)}</p>
      </div>
      {error && <p className={styles.error}>{error}</p>}
    </>
  );
}

function Composer({ about, working }: { about: string | undefined; working: boolean }): ReactNode {
  const [text, setText] = useStored("assistant-draft", "");
  const [busy, run] = useAttempt();
  // The same for a retry of the same text.
  const attemptAt = useMemo(() => ({ text, key: randomKey() }), [text]);
  const ready = !busy && text.trim() !== "";
  async function send(): Promise<void> {
    const input = { body: { text, desig: about }, headers: { "idempotency-key": attemptAt.key } };
    if (ready && (await run(() => api.call("POST /api/assistant/messages", input)))) setText("");
  }
  function keyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || isTouch() || isComposing(event.nativeEvent)) return;
    event.preventDefault();
    void send();
  }
  return (
    <div className={styles.composer}>
      <textarea
        aria-label="Message"
        placeholder="What needs me?"
        rows={1}
        value={text}
        readOnly={busy}
        onChange={(event) => setText(event.target.value)}
        onKeyDown={keyDown}
      />
      {working && (
        <IconButton
          icon={Square}
          label="Stop"
          onClick={() => attempt(() => api.call("POST /api/assistant/interrupt"))}
        />
      )}
      <IconButton icon={ArrowUp} label="Send" disabled={!ready} onClick={send} />
    </div>
  );
}

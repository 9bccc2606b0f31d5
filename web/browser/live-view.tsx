import { ArrowLeft, ChevronsDown, ChevronsUp, Plus, RotateCw, X } from "lucide-react";
import { type ReactNode, type SubmitEvent, useEffect, useState } from "react";
import { useCell } from "../data/cell";
import { Button, IconButton } from "../ui/button";
import { Input, Select } from "../ui/field";
import { Notice, Row, Stack } from "../ui/layout";
import { attempt } from "../ui/toast";
import styles from "./browser.module.css";
import { Remote } from "./remote";
import { pressKey, Screen } from "./screen";

const ENTER_KEY_CODE = 13;
const SCROLL_PX = 500;

/** `wanted` is the tab that a login request has opened. */
export function LiveView({ repo, wanted }: { repo: string; wanted: string | undefined }): ReactNode {
  const [tries, setTries] = useState(0);
  return <Window key={`${repo} ${tries}`} repo={repo} wanted={wanted} reconnect={() => setTries(tries + 1)} />;
}

/** Gives `use` the form's one field, which keeps nothing. */
const submitted = (use: (text: string) => void) => (event: SubmitEvent<HTMLFormElement>) => {
  event.preventDefault();
  use(event.currentTarget.querySelector("input")?.value ?? "");
  event.currentTarget.reset();
};

function withScheme(text: string): string {
  if (text.includes("://")) return text;
  return `${/^(localhost|[\d.]+)(:|\/|$)/.test(text) ? "http" : "https"}://${text}`;
}

function Window({ repo, wanted, reconnect }: { repo: string; wanted?: string; reconnect(): void }): ReactNode {
  const [remote] = useState(() => new Remote());
  useEffect(() => remote.connect(repo), [remote, repo]);
  const tabs = useCell(remote.tabs);
  const shown = useCell(remote.shown);
  const dialog = useCell(remote.dialog);
  const ended = useCell(remote.ended);
  const target = tabs.find(({ targetId }) => targetId === wanted)?.targetId;
  useEffect(() => void (target && remote.show(target)), [remote, target]);
  if (ended) {
    return (
      <Notice tone="attention">
        {ended} <Button onClick={reconnect}>Reconnect</Button>
      </Notice>
    );
  }
  const url = tabs.find(({ targetId }) => targetId === shown)?.url.replace("about:blank", "") ?? "";
  const run = (expression: string) => () => remote.tell("Runtime.evaluate", { expression });
  const answer = (accept: boolean) => () => remote.tell("Page.handleJavaScriptDialog", { accept });
  return (
    <Stack gap={2}>
      <div className={styles.bar}>
        <IconButton icon={ArrowLeft} label="Back" onClick={run("history.back()")} />
        <IconButton icon={RotateCw} label="Reload" onClick={() => remote.tell("Page.reload")} />
        <form onSubmit={submitted((text) => attempt(() => remote.open(withScheme(text.trim()))))}>
          <Input key={url} aria-label="Address" placeholder="Address" defaultValue={url} inputMode="url" required />
        </form>
        <Select aria-label="Tab" value={shown ?? ""} onChange={(event) => remote.show(event.target.value)}>
          {tabs.map(({ targetId, title }) => (
            <option key={targetId} value={targetId}>
              {title.replace("about:blank", "") || "New tab"}
            </option>
          ))}
        </Select>
        <IconButton
          icon={Plus}
          label="New tab"
          onClick={() => attempt(async () => remote.show((await remote.newTab()).targetId))}
        />
        <IconButton icon={X} label="Close tab" disabled={tabs.length < 2} onClick={() => remote.closeTab()} />
      </div>
      {dialog !== null && (
        <Notice>
          <Row wrap>
            <p>The page says: {dialog}</p>
            <Button onClick={answer(true)}>OK</Button>
            <Button onClick={answer(false)}>Cancel</Button>
          </Row>
        </Notice>
      )}
      <Screen remote={remote} />
      <div className={styles.bar}>
        <form onSubmit={submitted((text) => remote.tell("Input.insertText", { text }))}>
          <Input type="password" aria-label="Text for the page" placeholder="Text for the focused field" />
          <Button type="submit">Type</Button>
        </form>
        <Button onClick={() => pressKey(remote, "Enter", ENTER_KEY_CODE)}>Enter</Button>
        <IconButton icon={ChevronsUp} label="Scroll up" onClick={run(`scrollBy(0, -${SCROLL_PX})`)} />
        <IconButton icon={ChevronsDown} label="Scroll down" onClick={run(`scrollBy(0, ${SCROLL_PX})`)} />
      </div>
    </Stack>
  );
}

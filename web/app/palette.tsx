import { Search } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useState } from "react";
import { navigate } from "wouter/use-browser-location";
import { baseName, sessionPath } from "../data/format";
import { useEntry, useHerd } from "../data/live";
import { arrange } from "../herd/arrange";
import { hasWords, matchesText } from "../herd/filter";
import { SessionState } from "../herd/state";
import { Dialog, openDialog } from "../ui/dialog";
import { Keys } from "../ui/figures";
import { isComposing } from "../ui/keyboard";
import { currentCommands, type GroupedCommand } from "./commands";
import styles from "./palette.module.css";

const MAX_SESSIONS = 8;

type Item = GroupedCommand & { sessionId?: string };

export function openPalette(): void {
  const commands = currentCommands().filter((command) => !command.keyOnly);
  openDialog((close) => <Palette commands={commands} close={close} />);
}

function Palette({ commands, close }: { commands: GroupedCommand[]; close(): void }): ReactNode {
  const id = useId();
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(0);
  const { waiting, repos } = arrange(useHerd().filter((listing) => matchesText(listing, query)));
  const found = query ? [...waiting, ...repos.flatMap((repo) => repo.sessions)] : waiting;
  const sessions = found.slice(0, MAX_SESSIONS).map((session) => ({
    group: query ? "Sessions" : "Needs you",
    title: session.name,
    sessionId: session.id,
    run: () => navigate(sessionPath(session)),
  }));
  const matching = commands.filter(({ title, group }) => hasWords(`${title} ${group}`, query));
  const grouped = [...Map.groupBy(matching, (command) => command.group).values()].flat();
  const search = {
    group: "Search",
    title: `Search conversations for “${query.trim()}”`,
    icon: Search,
    run: () => navigate(`/?${new URLSearchParams({ q: query.trim() })}`),
  };
  const items: Item[] = query.trim() ? [...grouped, ...sessions, search] : [...sessions, ...grouped];
  const at = Math.min(chosen, items.length - 1);

  function run(item: Item | undefined): void {
    close();
    item?.run();
  }

  function keyDown(event: KeyboardEvent): void {
    if (isComposing(event.nativeEvent) || !["Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return run(items[at]);
    const next = (at + (event.key === "ArrowDown" ? 1 : items.length - 1)) % items.length;
    setChosen(next);
    document.getElementById(`${id}-${next}`)?.scrollIntoView({ block: "nearest" });
  }

  return (
    <Dialog title="Command palette" size="large" bare onClose={close}>
      <input
        className={styles.query}
        role="combobox"
        aria-label="Command or session"
        aria-expanded
        aria-controls={id}
        aria-activedescendant={`${id}-${at}`}
        placeholder="Go to a session, or run a command"
        autoComplete="off"
        spellCheck={false}
        maxLength={200}
        data-autofocus
        value={query}
        onChange={(event) => {
          setQuery(event.target.value);
          setChosen(0);
        }}
        onKeyDown={keyDown}
      />
      <ul id={id} role="listbox" aria-label="Results" className={styles.items}>
        {items.map((item, index) => (
          <li
            key={item.sessionId ?? `${item.group} ${item.title}`}
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === at}
            data-group={item.group === items[index - 1]?.group ? undefined : item.group}
            onMouseMove={() => setChosen(index)}
            onClick={() => run(item)}
          >
            <div>{item.sessionId ? <SessionLine id={item.sessionId} /> : <CommandLine command={item} />}</div>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

function CommandLine({ command: { icon: Icon, title, keys } }: { command: GroupedCommand }): ReactNode {
  return (
    <>
      <span>{Icon && <Icon aria-hidden />}</span>
      <span className="truncate">{title}</span>
      {keys && <Keys keys={keys} />}
    </>
  );
}

function SessionLine({ id }: { id: string }): ReactNode {
  const entry = useEntry(id);
  if (!entry) return null;
  const { session, hold } = entry;
  return (
    <>
      <span>
        <SessionState session={session} hold={hold} glyphOnly />
      </span>
      <span className="truncate">{session.name}</span>
      <span>
        {baseName(session.repoPath)} · <span className="mono">{session.desig}</span>
      </span>
    </>
  );
}

export function openShortcuts(): void {
  const groups = Map.groupBy(
    currentCommands().filter((command) => command.keys),
    (command) => command.group,
  );
  openDialog((close) => (
    <Dialog title="Keyboard shortcuts" size="large" onClose={close}>
      <div className={styles.shortcuts}>
        {[...groups].map(([group, commands]) => (
          <div key={group}>
            <h3>{group}</h3>
            <ul>
              {commands.map(({ title, keys = "" }) => (
                <li key={title}>
                  {title} <Keys keys={keys} />
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
    </Dialog>
  ));
}

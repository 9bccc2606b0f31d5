import { Search } from "lucide-react";
import { type ReactNode, useDeferredValue, useRef } from "react";
import { useCommands } from "../app/commands";
import { useHerd } from "../data/live";
import { WaitingTasks } from "../fleet/waiting-tasks";
import { openNewTask } from "../task/open";
import { Button } from "../ui/button";
import { EmptyState, Page, Section } from "../ui/layout";
import { Windowed } from "../ui/windowed";
import { HeldTasks } from "../usage/held-tasks";
import { arrange } from "./arrange";
import { Away } from "./away";
import { ConversationHits } from "./conversation-hits";
import { FilterBar, matches, useFilter } from "./filter";
import { NeedsYou } from "./needs-you";
import { ColumnLabels, HerdRow, ROW_PX } from "./row";
import { rowCommands } from "./row-keys";

export function HerdView(): ReactNode {
  const all = useDeferredValue(useHerd());
  const [filter, setFilter] = useFilter();
  const search = useRef<HTMLInputElement>(null);
  useCommands("Herd", [
    { title: "Search the herd", icon: Search, keys: "/", run: () => search.current?.select() },
    ...rowCommands,
  ]);

  const shown = all.filter((listing) => matches(listing, filter));
  const { waiting, repos } = arrange(shown);
  const filtered = Boolean(filter.q || filter.repo || filter.show);
  return (
    <Page title="Herd" toolbar={<FilterBar sessions={all} searchRef={search} />}>
      {waiting.length > 0 && <NeedsYou sessions={waiting} />}
      {!filtered && <Away />}
      {!filtered && <HeldTasks />}
      {!filtered && <WaitingTasks />}
      {repos.map(({ path, name, sessions, offset }, index) => (
        <Section key={path} title={name} note={sessions.length} actions={index === 0 && <ColumnLabels />}>
          <Windowed items={sessions} rowPx={ROW_PX} offset={offset}>
            {({ id }) => <HerdRow key={id} id={id} />}
          </Windowed>
        </Section>
      ))}
      {filter.q.trim() && <ConversationHits query={filter.q} alone={shown.length === 0} />}
      {shown.length === 0 && filtered && !filter.q.trim() && (
        <EmptyState
          title={filter.show === "waiting" ? "Nothing needs you" : "No session matches"}
          action={<Button onClick={() => setFilter({ show: "", repo: "", q: "" })}>Show all sessions</Button>}
        />
      )}
      {all.length === 0 && !filtered && (
        <EmptyState
          title="No agents are at work"
          action={
            <Button variant="primary" onClick={openNewTask}>
              Start a task
            </Button>
          }
        >
          Each task gets its own worktree, branch and agent. When one needs you, it moves to the top of this page.
        </EmptyState>
      )}
    </Page>
  );
}

import { EyeOff, RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import type { UpNextItem, UpNextSnapshot } from "../../src/intake/issues/wire";
import { api } from "../data/api";
import { age, moment } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button, IconButton, LinkButton } from "../ui/button";
import { Badge, EmptyState, Notice, Page, Section, Spacer, Stack } from "../ui/layout";
import { attempt, toast, useAttempt } from "../ui/toast";
import styles from "./intake.module.css";
import { backlogPath, ItemRow, Unread } from "./shared";
import { StartButton } from "./start";

const FIRST_ROWS = { priority: 10, repo: 5 };

export function UpNextView(): ReactNode {
  const queue = useApi("GET /api/up-next", {});
  useServerEvent("upnext:changed", queue.reload);
  const [busy, run] = useAttempt();
  const { data } = queue;
  const refresh = (): unknown => run(() => api.call("POST /api/up-next/refresh", { query: { wait: true } }));
  const toolbar = (
    <>
      <span className={styles.aside}>{data && `Read at ${moment(data.generatedAt)}`}</span>
      <Spacer />
      <LinkButton href="/backlog">Backlog</LinkButton>
      <Button icon={RefreshCw} disabled={busy} onClick={refresh}>
        Refresh
      </Button>
    </>
  );
  return (
    <Page title="Up Next" toolbar={toolbar} width="narrow">
      <Stack>
        {!data && <Unread of={queue} />}
        {data && data.failures.length > 0 && <Failures snapshot={data} />}
        {data?.sections.map((section) => (
          <Rows key={section.repoPath} section={section} now={data.generatedAt} />
        ))}
      </Stack>
      {data?.sections.length === 0 && data.failedRepoCount === 0 && (
        <EmptyState title={data.repoCount === 0 ? "No repository is on a forge" : "Nothing is waiting to be started"}>
          {data.repoCount === 0
            ? "Up Next lists the open issues of the repositories that have a remote on GitHub or Gitea, and are not hidden."
            : "Every open issue is claimed, blocked or someone else's. The backlog lists them all."}
        </EmptyState>
      )}
    </Page>
  );
}

function Failures({ snapshot: { failures, fallback } }: { snapshot: UpNextSnapshot }): ReactNode {
  return (
    <Notice tone="danger">
      {[...Map.groupBy(failures, ({ message }) => message)].map(([message, repos]) => (
        <div key={message}>
          {repos.map(({ repoLabel }) => repoLabel).join(", ")} could not be read. {message}
        </div>
      ))}
      {fallback && "What was read earlier is still listed."}
    </Notice>
  );
}

async function hide(repo: string, label: string): Promise<void> {
  const set = (hidden: boolean): Promise<unknown> =>
    api.call("PUT /api/repo-config", { query: { repo }, body: { hidden } });
  await set(true);
  toast(`${label} is hidden. The backlog can show it again.`, {
    action: { title: "Undo", run: () => attempt(() => set(false)) },
  });
}

function Rows({ section, now }: { section: UpNextSnapshot["sections"][number]; now: number }): ReactNode {
  const [isWhole, setWhole] = useState(false);
  const { kind, repoPath, repoLabel, totalCount, items } = section;
  const shown = isWhole ? items : items.slice(0, FIRST_ROWS[kind]);
  const title = repoLabel ?? "Priority";
  const actions = repoPath && (
    <IconButton icon={EyeOff} label={`Hide ${title}`} onClick={() => attempt(() => hide(repoPath, title))} />
  );
  return (
    <Section title={title} note={totalCount} actions={actions}>
      <ul className={styles.rows}>
        {shown.map((item) => (
          <ItemRow key={`${item.repoPath}#${item.number}`} item={item} notes={<Notes item={item} now={now} />}>
            <StartButton {...item} />
          </ItemRow>
        ))}
      </ul>
      {shown.length < items.length && (
        <Button variant="quiet" onClick={() => setWhole(true)}>
          Show {items.length - shown.length} more
        </Button>
      )}
    </Section>
  );
}

function Notes({ item, now }: { item: UpNextItem; now: number }): ReactNode {
  const { kind, priority, repoLabel, repoPath, epicParent, createdAt } = item;
  return (
    <>
      {kind === "bug" && <Badge tone="attention">bug</Badge>}
      <span className={styles.aside}>
        {priority && `${repoLabel} · `}
        {epicParent && (
          <>
            next in <Link href={backlogPath("epics", repoPath, epicParent.number)}>{epicParent.title}</Link> ·{" "}
          </>
        )}
        {age(now - createdAt)}
      </span>
    </>
  );
}

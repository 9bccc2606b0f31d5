// The board, as the HUD and the lone hub both show it.
import type { ReactNode } from "react";
import { useRoute } from "wouter";
import type { Board as Snapshot, Workspace } from "../../src/hub/board-wire";
import { useStored } from "../data/cell";
import { Button } from "../ui/button";
import { Select } from "../ui/field";
import { EmptyState, Notice, Page, Spacer } from "../ui/layout";
import { Tabs } from "../ui/tabs";
import styles from "./board.module.css";
import { Chat } from "./chat";
import { History } from "./history";
import { useBoard, useRead } from "./hub";
import { Live } from "./live";
import { Manage } from "./manage";

const TABS = { "": "Live", chat: "Chat", history: "History", manage: "Manage" };

interface BoardProps {
  /** Stands above the agents: what the herd knows, and a hub does not. */
  radar?: ReactNode;
}

export function Board({ radar }: BoardProps): ReactNode {
  const { data, error, reload } = useRead<{ workspaces: Workspace[] }>("/workspaces");
  const [chosen, choose] = useStored("board-workspace", "");
  const workspaces = data?.workspaces ?? [];
  const workspace =
    workspaces.find(({ slug }) => slug === chosen) ?? workspaces.find(({ isDefault }) => isDefault) ?? workspaces[0];
  if (!workspace) {
    return (
      <Page title="Board">
        {error && <EmptyState title={error} action={<Button onClick={reload}>Try again</Button>} />}
        {data && <EmptyState title="This token has no workspace">Ask an admin to add you to one.</EmptyState>}
      </Page>
    );
  }
  const picker = workspaces.length > 1 && (
    <Select aria-label="Workspace" value={workspace.slug} onChange={(event) => choose(event.target.value)}>
      {workspaces.map(({ slug, name }) => (
        <option key={slug} value={slug}>
          {name}
        </option>
      ))}
    </Select>
  );
  const changed = (slug?: string): void => {
    if (slug) choose(slug);
    reload();
  };
  return <WorkspaceBoard key={workspace.id} {...{ workspace, picker, radar, changed }} />;
}

function within(board: Snapshot, repo: string): Snapshot {
  const only = <T extends { repo: string }>(all: T[]): T[] => all.filter((one) => !repo || one.repo === repo);
  return { ...board, agents: only(board.agents), tasks: only(board.tasks) };
}

function WorkspaceBoard({
  workspace,
  picker,
  radar,
  changed,
}: BoardProps & { workspace: Workspace; picker: ReactNode; changed(slug?: string): void }): ReactNode {
  const { board: whole, problem } = useBoard(workspace.id);
  const [, params] = useRoute("/board/:tab");
  const tab = params && Object.hasOwn(TABS, params.tab) ? params.tab : "";
  const [wantedRepo, setRepo] = useStored("board-repo", "");
  const repos = [...new Set([...(whole?.agents ?? []), ...(whole?.tasks ?? [])].map((one) => one.repo))].sort();
  const repo = repos.includes(wantedRepo) ? wantedRepo : "";
  const board = whole && within(whole, repo);
  const chat = board && (
    <Chat workspaceId={workspace.id} board={board} repo={repo} showsRepo={repos.length > 1 && !repo} />
  );
  const toolbar = (
    <>
      <Tabs
        label="Board"
        tabs={Object.entries(TABS).map(([name, label]) => ({
          href: name ? `/board/${name}` : "/board",
          label,
          current: name === tab,
        }))}
      />
      <Spacer />
      {picker}
      {repos.length > 1 && tab !== "manage" && (
        <Select aria-label="Repository" value={repo} onChange={(event) => setRepo(event.target.value)}>
          <option value="">All repositories</option>
          {repos.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </Select>
      )}
    </>
  );
  return (
    <Page title="Board" toolbar={toolbar}>
      <div role="status">
        {problem && <Notice tone="attention">{problem} What is shown may be out of date.</Notice>}
      </div>
      {tab === "" && board && (
        <div className={styles.split}>
          <div>
            {radar}
            <Live board={board} isCurrent={!problem} />
          </div>
          <div className={`${styles.beside} desktop-only`}>{chat}</div>
        </div>
      )}
      <div className={styles.column}>
        {tab === "chat" && chat}
        {tab === "history" && board && <History tasks={board.tasks} />}
        {tab === "manage" && <Manage workspace={workspace} changed={changed} />}
      </div>
    </Page>
  );
}

import { ArrowLeft, Eye, EyeOff } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useParams, useSearchParams } from "wouter";
import { describeDrain } from "../../src/intake/drain/words";
import type { Project } from "../../src/intake/issues/wire";
import { api } from "../data/api";
import { baseName, plural } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button, IconButton, LinkButton } from "../ui/button";
import { Switch } from "../ui/field";
import { Badge, EmptyState, Notice, Page, Row, Section, Spacer, Stack } from "../ui/layout";
import { Tabs } from "../ui/tabs";
import { attempt } from "../ui/toast";
import { EpicPanel } from "./epic-panel";
import { EpicsTab } from "./epics-tab";
import styles from "./intake.module.css";
import { IssuesTab } from "./issues-tab";
import { PrsTab } from "./prs-tab";
import { backlogPath, Unread } from "./shared";

const TABS = { issues: "Issues", prs: "Pull requests", epics: "Epics" } as const;

export function BacklogView(): ReactNode {
  const { tab = "issues" } = useParams();
  const [query] = useSearchParams();
  const [repo, parent] = [query.get("repo"), Number(query.get("parent"))];
  if (!repo) return <Projects />;
  const tabs = (["issues", "prs", "epics"] as const).map((id) => ({
    href: backlogPath(id, repo),
    label: TABS[id],
    current: id === tab,
  }));
  const toolbar = (
    <>
      <LinkButton href="/backlog" variant="quiet" icon={ArrowLeft}>
        Backlog
      </LinkButton>
      <strong className="truncate">{baseName(repo)}</strong>
    </>
  );
  return (
    <Page key={repo} title={`Backlog of ${baseName(repo)}`} toolbar={toolbar} width="narrow">
      <Stack>
        <DrainLine repo={repo} />
        <Tabs label="Backlog" tabs={tabs} />
        {tab === "prs" && <PrsTab repo={repo} />}
        {tab === "epics" && (parent > 0 ? <EpicPanel repo={repo} parent={parent} /> : <EpicsTab repo={repo} />)}
        {tab !== "prs" && tab !== "epics" && <IssuesTab repo={repo} />}
      </Stack>
    </Page>
  );
}

function DrainLine({ repo }: { repo: string }): ReactNode {
  const config = useApi("GET /api/repo-config", { query: { repo } });
  const drains = useApi("GET /api/drain", {});
  useServerEvent("drain:status", drains.reload);
  useServerEvent("settings:changed", config.reload);
  const status = drains.data?.find(({ repoPath, enabled }) => repoPath === repo && enabled);
  const set = (autoDrainEnabled: boolean): unknown =>
    attempt(() => api.call("PUT /api/repo-config", { query: { repo }, body: { autoDrainEnabled } }));
  if (!config.data) return null;
  const counts = status && `${status.inFlight} of ${status.max} running, ${status.queued ?? "unknown"} queued.`;
  const words =
    status && `${status.epicParent ? `Epic #${status.epicParent}: ` : ""}${counts} ${describeDrain(status)}`;
  const skipped = status?.skipped.slice(status.reason === "skipped" ? 1 : 0, 5) ?? [];
  return (
    <>
      <Row gap={3}>
        <label className={styles.toggle}>
          <Switch checked={config.data.autoDrainEnabled === true} onChange={(event) => set(event.target.checked)} />{" "}
          Drain
        </label>
        <p className={styles.words}>
          {words ?? `Start each issue labelled ${config.data.autoLabel} without being asked.`}
        </p>
      </Row>
      {skipped.length > 0 && (
        <Notice tone="attention">
          {skipped.map(({ number, reason }) => (
            <div key={number}>
              Passed over #{number}: {reason}
            </div>
          ))}
        </Notice>
      )}
    </>
  );
}

function Projects(): ReactNode {
  const backlog = useApi("GET /api/backlog", {});
  useServerEvent("backlog:update", backlog.reload);
  const [showsHidden, setShowsHidden] = useState(false);
  const { data } = backlog;
  const [hidden, shown] = [true, false].map(
    (is) => data?.projects.filter((project) => project.hidden === is) ?? [],
  ) as [Project[], Project[]];
  const list = (projects: Project[]): ReactNode => (
    <ul className={styles.rows}>
      {projects.map((project) => (
        <ProjectRow key={project.path} project={project} />
      ))}
    </ul>
  );
  const toolbar = (
    <>
      <span className={styles.aside}>
        {data && `${plural(data.totals.openIssues, "open issue")}, ${plural(data.totals.openPRs, "pull request")}`}
      </span>
      <Spacer />
      <LinkButton href="/up-next">Up Next</LinkButton>
    </>
  );
  return (
    <Page title="Backlog" toolbar={toolbar} width="narrow">
      <Stack>
        {!data && <Unread of={backlog} />}
        {shown.length > 0 && list(shown)}
        {hidden.length > 0 && !showsHidden && (
          <Row>
            <Button variant="quiet" onClick={() => setShowsHidden(true)}>
              Show {hidden.length} hidden
            </Button>
          </Row>
        )}
        {hidden.length > 0 && showsHidden && <Section title="Hidden">{list(hidden)}</Section>}
      </Stack>
      {data?.projects.length === 0 && (
        <EmptyState title="No repository was found">Set the repository root in Settings.</EmptyState>
      )}
    </Page>
  );
}

function ProjectRow({ project }: { project: Project }): ReactNode {
  const { path, display, slug, openIssues, openPRs, ciStatus, hidden, error } = project;
  const toggle = (): unknown =>
    attempt(() => api.call("PUT /api/repo-config", { query: { repo: path }, body: { hidden: !hidden } }));
  const counts = [openIssues !== null && plural(openIssues, "issue"), openPRs !== null && plural(openPRs, "PR")];
  return (
    <li className={styles.row}>
      <span className={styles.what}>
        <Link className={styles.title} href={backlogPath(slug ? "issues" : "prs", path)}>
          {display}
        </Link>
        <span className={styles.aside}>{error ?? slug ?? "on no forge"}</span>
        {error && <Badge tone="danger">not read</Badge>}
        {ciStatus === "failure" && <Badge tone="danger">CI fails</Badge>}
      </span>
      <span className={styles.aside}>{counts.filter(Boolean).join(" · ")}</span>
      <IconButton icon={hidden ? Eye : EyeOff} label={`${hidden ? "Show" : "Hide"} ${display}`} onClick={toggle} />
    </li>
  );
}

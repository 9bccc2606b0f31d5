import { Check, GitMerge, Pause, Play, Square } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import type { CompletedEpic, Epic, EpicChild, RunChange } from "../../src/intake/epics/wire";
import { api } from "../data/api";
import { sessionPath } from "../data/format";
import { useEntry, useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Act } from "../pulls/actions";
import { Notice, Row, Spacer } from "../ui/layout";
import { StateGlyph, type StateKind } from "../ui/state-glyph";
import { Segmented } from "../ui/tabs";
import { attempt } from "../ui/toast";
import { Graph } from "./graph";
import styles from "./intake.module.css";
import { confirmMerge } from "./merge";
import { ForgeLink, Unread } from "./shared";
import { chooseAgent } from "./start";

const STATES: Record<EpicChild["state"], [StateKind, string]> = {
  merged: ["finished", "Merged"],
  "in-review": ["working", "In review"],
  running: ["working", "Running"],
  ready: ["idle", "Ready"],
  blocked: ["unknown", "Blocked"],
};
const MODES = [
  { value: "auto" as const, label: "Auto" },
  { value: "attended" as const, label: "Attended" },
];

export function EpicPanel({ repo, parent }: { repo: string; parent: number }): ReactNode {
  const epic = useApi("GET /api/epic", { query: { repo, parent } });
  useServerEvent("epic:update", ({ repoPath }) => repoPath === repo && epic.reload());
  if (!epic.data) return <Unread of={epic} />;
  const { parentTitle, parentUrl, branch, warnings, noDependencyEdges, children, landing, run } = epic.data;
  const nodes = children.map((child) => ({ ...child, key: child.number, content: <Child child={child} /> }));
  const merged = children.filter(({ state }) => state === "merged").length;
  return (
    <>
      <div>
        <h2>
          <ForgeLink url={parentUrl}>
            #{parent} {parentTitle}
          </ForgeLink>
        </h2>
        <p className={styles.words}>
          {merged} of {children.length} merged{branch && ` into ${branch}`}
          {run.status !== "idle" && ` · ${run.status}`}
        </p>
      </div>
      {landing && <Landing landing={landing} />}
      {(!landing || merged < children.length || ["none", "error"].includes(landing.landingState)) && (
        <Controls epic={epic.data} changed={epic.reload} />
      )}
      {[...warnings, ...(noDependencyEdges ? ["No child waits for another, so they may all run at once."] : [])].map(
        (warning) => (
          <Notice key={warning} tone="attention">
            {warning}
          </Notice>
        ),
      )}
      <Graph nodes={nodes} />
      {children.map(
        ({ number, waiting }) =>
          waiting && (
            <p key={number} className={styles.words}>
              #{number}: {waiting}
            </p>
          ),
      )}
    </>
  );
}

function Child({ child }: { child: EpicChild }): ReactNode {
  const { number, title, url, state, blockedBy, prNumber, sessionId } = child;
  const session = useEntry(sessionId ?? undefined)?.session;
  const [kind, label] = session?.phase === "needs_input" ? (["asking", "Needs you"] as const) : STATES[state];
  return (
    <>
      <span title={title}>
        <ForgeLink url={url}>
          #{number} {title}
        </ForgeLink>
      </span>
      <span className={styles.state}>
        <StateGlyph kind={kind} /> {label}
        <Spacer />
        {session ? <Link href={sessionPath(session)}>{session.desig}</Link> : prNumber && `PR #${prNumber}`}
      </span>
      {blockedBy.length > 0 && (
        <span className="visually-hidden">Waits for {blockedBy.map((it) => `#${it}`).join(", ")}</span>
      )}
    </>
  );
}

function Controls({ epic, changed }: { epic: Epic; changed(): void }): ReactNode {
  const { status, mode, approved } = epic.run;
  const query = { repo: epic.repoPath, parent: epic.parentIssueNumber };
  const change = (body: RunChange): Promise<void> => api.call("PUT /api/epic", { query, body }).then(changed);
  async function start(): Promise<void> {
    const choice = status === "idle" ? await chooseAgent(`Start the epic #${query.parent}`) : {};
    if (choice) await change({ ...choice, status: "running" });
  }
  const approve = (): Promise<void> => api.call("POST /api/epic/approve-next", { query }).then(changed);
  return (
    <Row wrap>
      {status !== "running" && (
        <Act title={status === "idle" ? "Start epic" : "Resume"} icon={Play} variant="primary" run={start} />
      )}
      {status === "running" && mode === "attended" && !approved && (
        <Act title="Approve next" icon={Check} variant="primary" run={approve} />
      )}
      {status === "running" && <Act title="Pause" icon={Pause} run={() => change({ status: "paused" })} />}
      {status !== "idle" && <Act title="Stop" icon={Square} run={() => change({ status: "idle" })} />}
      <Spacer />
      <Segmented label="Mode" options={MODES} value={mode} onChange={(next) => attempt(() => change({ mode: next }))} />
    </Row>
  );
}

function Landing({ landing }: { landing: CompletedEpic }): ReactNode {
  const {
    repoPath: repo,
    parentIssueNumber: parent,
    landingState,
    landingPrNumber,
    landingPrUrl,
    waiting,
    needsYou,
  } = landing;
  const land = (confirm: unknown): Promise<unknown> =>
    api.call("POST /api/epics/completed/land", { body: { repo, parent, confirm } });
  const ask = (): Promise<unknown> =>
    confirmMerge(
      `Land the epic #${parent}?`,
      `This merges #${landingPrNumber}, and closes the epic and its children.`,
      land,
    );
  const ended =
    landingState === "merged"
      ? "It has landed."
      : landingPrNumber
        ? "It was closed unmerged."
        : "There was nothing to land.";
  return (
    <Notice tone={needsYou ? "attention" : landingState === "merged" ? "good" : "neutral"}>
      <Row wrap>
        {landingPrNumber && <ForgeLink url={landingPrUrl}>Pull request #{landingPrNumber}</ForgeLink>}
        <span>{waiting ?? ended}</span>
        <Spacer />
        {landingState === "open" && <Act title="Land" icon={GitMerge} run={ask} />}
      </Row>
    </Notice>
  );
}

import { Play, Square, TrainFront } from "lucide-react";
import type { ReactNode } from "react";
import { Link, useLocation } from "wouter";
import { flaggedPrs, launchRequest } from "../../src/delivery/train/launch";
import type { TrainStatus, Waiting } from "../../src/delivery/train/wire";
import { api } from "../data/api";
import { baseName, plural, sessionPath } from "../data/format";
import { useEntry, useIsLive, useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { EmptyState, Notice, Page, Row, Section, Stack } from "../ui/layout";
import { StateGlyph, type StateKind } from "../ui/state-glyph";
import { useAttempt } from "../ui/toast";
import styles from "./train.module.css";

const LOOKS: Record<Waiting["code"], [StateKind, string]> = {
  testing: ["working", "Testing"],
  merging: ["working", "Merging"],
  queued: ["working", "In the queue"],
  next: ["idle", "Next"],
  behind: ["idle", "Waits its turn"],
  unknown: ["unknown", "Being read"],
  not_open: ["idle", "Not open"],
  not_mergeable: ["unknown", "Not mergeable"],
  checks_pending: ["idle", "Checks"],
  critic_pending: ["idle", "Critic"],
  agent_busy: ["idle", "Agent at work"],
  unpushed: ["idle", "Not pushed"],
  feedback: ["idle", "Comments"],
  changes_requested: ["idle", "Changes asked"],
  autopilot_off: ["paused", "No autopilot"],
  stacked: ["paused", "Stacked"],
  paused: ["asking", "Needs you"],
  signoff: ["asking", "Sign-off"],
  manual_steps: ["asking", "Manual steps"],
  protection_blocked: ["asking", "Branch rules"],
  no_ci: ["asking", "No CI"],
  conflict: ["failed", "Conflict"],
  checks_failed: ["failed", "Checks failed"],
  critic_error: ["failed", "Critic failed"],
  train_failed: ["failed", "Sent back"],
  merge_backoff: ["failed", "Merge refused"],
  rebase_cap: ["failed", "Given up"],
  base_broken: ["failed", "Base is red"],
};

const RETRIED: Waiting["code"][] = ["merge_backoff", "rebase_cap", "train_failed"];

export function TrainView(): ReactNode {
  const { data, error, reload } = useApi("GET /api/automerge", {});
  const sessions = useApi("GET /api/sessions", {});
  const git = useApi("GET /api/git", {});
  const reviews = useApi("GET /api/reviews/inflight", {});
  useServerEvent("automerge:status", reload);
  useServerEvent("session:new", reload);
  useServerEvent("session:archived", sessions.reload);
  useServerEvent("session:ready", sessions.reload);
  useServerEvent("session:git", git.reload);
  useServerEvent("session:reviewing", reviews.reload);
  const flagged = new Map(flaggedPrs(sessions.data ?? [], git.data ?? {}, reviews.data?.map(({ id }) => id) ?? []));
  return (
    <Page title="Merge train">
      {error && <Notice tone="danger">{error.message}</Notice>}
      {data?.map((train) => (
        <Train key={train.repoPath} train={train} flagged={flagged.get(train.repoPath) ?? []} />
      ))}
      {data?.length === 0 && (
        <EmptyState title="No repository has a session">
          The train tests the ready pull requests of autopilot sessions together, and merges them. Start a task, then
          turn its repository's train on here.
        </EmptyState>
      )}
    </Page>
  );
}

function Train({ train, flagged }: { train: TrainStatus; flagged: number[] }): ReactNode {
  const { repoPath, enabled, alert, runs, waiting, state, detail } = train;
  const [busy, attempt] = useAttempt();
  const [, navigate] = useLocation();
  const turn = (autoMergeEnabled: boolean): unknown => {
    const body = autoMergeEnabled ? { autoMergeEnabled, draftMode: false } : { autoMergeEnabled };
    return attempt(() => api.call("PUT /api/repo-config", { query: { repo: repoPath }, body }));
  };
  const launch = (): unknown =>
    attempt(async () => {
      const started = await api.call("POST /api/sessions", { body: launchRequest(repoPath, flagged) });
      navigate("held" in started ? "/" : sessionPath(started));
    });
  const actions = (
    <Button icon={enabled ? Square : Play} disabled={busy} onClick={() => turn(!enabled)}>
      {enabled ? "Stop" : "Start"}
    </Button>
  );
  const idle = enabled
    ? "No pull request waits. Those of autopilot sessions join as they open."
    : "Start it to test the ready pull requests of autopilot sessions together, and merge them.";
  return (
    <Section title={baseName(repoPath)} note={enabled ? "On" : "Off"} actions={actions}>
      <div className={styles.body}>
        <Stack>
          {alert && <Notice tone="attention">{alert}</Notice>}
          {state === "merge_error" && !alert && <Notice tone="attention">{detail}</Notice>}
          {runs.map(({ number, url, base, prs }) => (
            <p key={number} className={styles.note}>
              {prs.length > 0
                ? `One run tests ${plural(prs.length, "pull request")} on ${base}`
                : `Testing ${base} alone`}
              , in{" "}
              {url ? (
                <a href={url} target="_blank" rel="noreferrer">
                  #{number}
                </a>
              ) : (
                `#${number}`
              )}
              .
            </p>
          ))}
          {waiting.length > 0 ? (
            <ul className={styles.cars}>
              {waiting.map((car) => (
                <Car key={car.sessionId} car={car} />
              ))}
            </ul>
          ) : (
            <p className={styles.note}>{idle}</p>
          )}
          {flagged.length > 0 && (
            <Row gap={3} wrap>
              <Button icon={TrainFront} disabled={busy} onClick={launch}>
                Launch an agent
              </Button>
              <span className={styles.note}>
                It reviews the flagged #{flagged.join(", #")}, and asks before it merges.
              </span>
            </Row>
          )}
        </Stack>
      </div>
    </Section>
  );
}

function Car({ car: { sessionId, pr, code, reason } }: { car: Waiting }): ReactNode {
  const session = useEntry(sessionId)?.session;
  const isLive = useIsLive();
  const [busy, attempt] = useAttempt();
  if (!session) return null;
  const [kind, label] = LOOKS[code];
  const retry = (): unknown =>
    attempt(() =>
      api.call("PUT /api/sessions/:id/automerge", {
        params: { id: sessionId },
        body: { enabled: session.autoMergeEnabled },
      }),
    );
  return (
    <li className={styles.car}>
      <StateGlyph kind={isLive ? kind : "unknown"} />
      <Link href={sessionPath(session)} className={`${styles.name} truncate`}>
        <span className={`${styles.number} mono`}>#{pr}</span> {session.name}
      </Link>
      <span className={styles.label}>{label}</span>
      <span className={styles.reason}>{reason}</span>
      {RETRIED.includes(code) && (
        <Button
          variant="quiet"
          className={styles.action}
          disabled={busy}
          aria-label={`Try #${pr} again`}
          onClick={retry}
        >
          Try again
        </Button>
      )}
    </li>
  );
}

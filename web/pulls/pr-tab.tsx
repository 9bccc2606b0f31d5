// A session's pull request: where it stands, its checks, the critic's verdict and the review.
import { Check, CircleDashed, Minus, X } from "lucide-react";
import type { ReactNode } from "react";
import type { GitState, PrDetail, Remark } from "../../src/delivery/pulls/wire";
import type { Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { moment, plural } from "../data/format";
import { useApi } from "../data/use-api";
import { visible } from "../session/code/visible";
import { Loaded } from "../session/loaded";
import type { SessionProps } from "../session/props";
import { useFollowed } from "../session/use-followed";
import { Switch } from "../ui/field";
import { EmptyState, Notice, Row } from "../ui/layout";
import { attempt } from "../ui/toast";
import { Act, MergeButton, OpenButton, OverruleButton, ReviewButton, StepsDoneButton } from "./actions";
import { PrBadge } from "./marks";
import styles from "./pulls.module.css";

const CHECK_ICONS = { success: Check, failure: X, pending: CircleDashed, skipped: Minus };

export function PrTab({ session }: SessionProps): ReactNode {
  const { id } = session;
  const detail = useFollowed(useApi("GET /api/sessions/:id/git", { params: { id } }), id, "session:pr-detail");
  return (
    <Loaded resource={detail}>
      {(data) => (
        <div className={styles.scroller} tabIndex={0} role="region" aria-label="Pull request">
          {data.pr ? (
            <div className={styles.column}>
              <Summary session={session} pr={data.pr} detail={data} />
              {data.pr.state === "open" && <Checks pr={data.pr} checks={data.checks} />}
              <Critic id={id} pr={data.pr} detail={data} />
              <Steps session={session} />
              <Discussion id={id} detail={data} />
            </div>
          ) : (
            <EmptyState
              title="No pull request yet"
              action={
                <>
                  <OpenButton id={id} title="Open pull request" primary />
                  <AutopilotSwitch id={id} on={data.autopilot} />
                </>
              }
            >
              {data.autopilot ? data.waiting?.reason : "Opening one publishes the commits of this branch."}
            </EmptyState>
          )}
        </div>
      )}
    </Loaded>
  );
}

function AutopilotSwitch({ id, on }: { id: string; on: boolean }): ReactNode {
  const set = (enabled: boolean): Promise<unknown> =>
    api.call("PUT /api/sessions/:id/autopilot", { params: { id }, body: { enabled } });
  return (
    <label className={styles.toggle}>
      <Switch checked={on} onChange={(event) => attempt(() => set(event.target.checked))} /> Autopilot
    </label>
  );
}

/** Addresses come from the forge and from CI, so only web ones become links. */
function WebLink({ url, children }: { url: string | null; children: ReactNode }): ReactNode {
  if (!url || !/^https?:\/\//.test(url)) return children;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

function Summary({ session, pr, detail }: { session: Session; pr: GitState; detail: PrDetail }): ReactNode {
  const params = { id: session.id };
  const isOpen = pr.state === "open";
  const blockers = pr.blockers.filter(
    ({ code }) => isOpen && code !== "unknown" && (code !== "feedback" || detail.autopilot),
  );
  const reasons = [...new Set([pr.waiting?.reason, ...blockers.map(({ reason }) => reason)])].filter(Boolean);
  const flag = (ready: boolean): Promise<unknown> =>
    api.call("POST /api/sessions/:id/ready", { params, body: { ready } });
  return (
    <header className={styles.part}>
      <h2 className={styles.title}>
        <WebLink url={pr.url}>{visible(pr.title)}</WebLink>
      </h2>
      <Row wrap>
        <PrBadge pr={pr} />
        <span className="faint">
          <span className="mono">{pr.headSha.slice(0, 8)}</span> into <span className="mono">{pr.baseRefName}</span>
          {pr.kind === "local" && ", on this machine"}
        </span>
      </Row>
      {pr.stale ? (
        <Notice tone="attention">
          This may be out of date. {pr.stale.reason} {pr.stale.until && `The next try is at ${moment(pr.stale.until)}.`}
        </Notice>
      ) : (
        <p className={styles.words}>{reasons.join(" ")}</p>
      )}
      {pr.mergeError && <Notice tone="danger">The last merge was refused. {pr.mergeError}</Notice>}
      <Row wrap>
        {isOpen && !pr.isDraft && <MergeButton session={session} pr={pr} primary={pr.stage === "ready"} />}
        {isOpen && pr.isDraft && (
          <Act title="Mark ready for review" run={() => api.call("POST /api/sessions/:id/git/undraft", { params })} />
        )}
        {blockers.some(({ code }) => code === "unpushed") && <OpenButton id={session.id} title="Push commits" />}
        {!isOpen && <OpenButton id={session.id} title="Open another" />}
        {isOpen && (
          <label className={styles.toggle}>
            <Switch checked={session.readyToMerge} onChange={(event) => attempt(() => flag(event.target.checked))} />{" "}
            Flag as ready
          </label>
        )}
        <AutopilotSwitch id={session.id} on={detail.autopilot} />
      </Row>
    </header>
  );
}

function Part({ title, note, children }: { title: string; note?: string; children: ReactNode }): ReactNode {
  return (
    <section className={styles.part} aria-label={title}>
      <h3>
        {title} <span className={styles.note}>{note}</span>
      </h3>
      {children}
    </section>
  );
}

function Checks({ pr, checks }: { pr: GitState; checks: PrDetail["checks"] }): ReactNode {
  const none =
    pr.kind === "local"
      ? "Add `check` to shepherd.toml on the base branch to test each pull request."
      : "None has reported.";
  return (
    <Part
      title="Checks"
      note={
        checks.length > 0
          ? `${checks.filter(({ state }) => state === "success").length} of ${checks.length} passed`
          : ""
      }
    >
      {checks.length === 0 && <p className="faint">{none}</p>}
      {checks.map(({ name, state, summary, url, log }, index) => {
        const Icon = CHECK_ICONS[state];
        return (
          <div key={index} className={styles.check} data-state={state}>
            <Icon role="img" aria-label={state} />
            <p className={styles.words}>
              <WebLink url={url}>{visible(name)}</WebLink> <span className="faint">{visible(summary ?? "")}</span>
            </p>
            {log && <pre className={styles.log}>{visible(log)}</pre>}
          </div>
        );
      })}
    </Part>
  );
}

function Critic({ id, pr, detail: { verdict, reviewing } }: { id: string; pr: GitState; detail: PrDetail }): ReactNode {
  const isCurrent = verdict?.headSha === pr.headSha;
  const outcome = verdict && (verdict.decision === "error" ? "no verdict" : plural(verdict.findings.length, "finding"));
  const round = verdict?.addressRound ? `rework ${verdict.addressRound} of ${verdict.addressCap}` : "";
  const notes = [
    reviewing && "reading now",
    outcome,
    verdict?.dismissed && "overruled",
    verdict && !isCurrent && "on an earlier head",
    round,
  ];
  return (
    <Part title="Critic" note={notes.filter(Boolean).join(", ") || "no verdict yet"}>
      {verdict && <p className={styles.words}>{visible(verdict.summary)}</p>}
      {verdict?.findings.map((finding, index) => (
        <p key={index} className={styles.finding}>
          {visible(finding)}
        </p>
      ))}
      {verdict?.body && (
        <details>
          <summary>{verdict.decision === "error" ? "Its last output" : "Its reasoning"}</summary>
          <p className={styles.words}>{visible(verdict.body)}</p>
        </details>
      )}
      {pr.state === "open" && !reviewing && (
        <Row wrap>
          <ReviewButton id={id} title={verdict ? "Review again" : "Review now"} />
          {isCurrent && verdict.decision === "changes_requested" && !verdict.dismissed && (
            <OverruleButton id={id} headSha={verdict.headSha} />
          )}
        </Row>
      )}
    </Part>
  );
}

function Steps({ session: { id, manualSteps, manualStepsAckedAt } }: SessionProps): ReactNode {
  if (manualSteps.length === 0) return null;
  return (
    <Part title="Manual steps" note={manualStepsAckedAt ? `acknowledged at ${moment(manualStepsAckedAt)}` : ""}>
      {manualSteps.map((step) => (
        <p key={step.id} className={styles.words}>
          {visible(step.text)} <span className="faint">{step.postMerge ? "after" : "before"} the merge</span>
        </p>
      ))}
      {!manualStepsAckedAt && manualSteps.some(({ postMerge }) => !postMerge) && (
        <Row>
          <StepsDoneButton id={id} />
        </Row>
      )}
    </Part>
  );
}

function Said({ remark }: { remark: Remark }): ReactNode {
  return (
    <p className={styles.words}>
      <b>
        <WebLink url={remark.url}>{remark.author}</WebLink>
      </b>{" "}
      {visible(remark.body.replace(/^<!-- pr-shepherd -->\s*/, ""))}
    </p>
  );
}

function Discussion({ id, detail: { threads, withheld } }: { id: string; detail: PrDetail }): ReactNode {
  const judge = ({ digest }: Remark, forward: boolean): Promise<unknown> =>
    api.call("POST /api/sessions/:id/git/feedback", { params: { id }, body: { digests: [digest], forward } });
  return (
    <>
      {withheld.length > 0 && (
        <Part title="Kept from the agent" note="not known to have write access">
          {withheld.map((remark) => (
            <div key={remark.digest} className={styles.card}>
              <Said remark={remark} />
              <Row>
                <Act title="Forward" run={() => judge(remark, true)} />
                <Act title="Dismiss" run={() => judge(remark, false)} />
              </Row>
            </div>
          ))}
        </Part>
      )}
      {threads.length > 0 && (
        <Part title="Open threads" note={String(threads.length)}>
          {threads.map((thread) => (
            <div key={thread.id} className={styles.card}>
              <p className={`${styles.words} mono faint`}>
                {visible([thread.path, thread.line].filter(Boolean).join(":"))}
              </p>
              {thread.comments.map((remark) => (
                <Said key={remark.id} remark={remark} />
              ))}
            </div>
          ))}
        </Part>
      )}
    </>
  );
}

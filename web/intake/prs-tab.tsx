import { GitMerge, TrainFront } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link, useLocation } from "wouter";
import { launchRequest } from "../../src/delivery/train/launch";
import type { OpenPr } from "../../src/intake/issues/wire";
import { api } from "../data/api";
import { sessionPath } from "../data/format";
import { useHerd, useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Badge, EmptyState, Row, Spacer } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import styles from "./intake.module.css";
import { confirmMerge } from "./merge";
import { ItemRow, Unread } from "./shared";

export function PrsTab({ repo }: { repo: string }): ReactNode {
  const list = useApi("GET /api/prs", { query: { repo } });
  useServerEvent("backlog:update", list.reload);
  useServerEvent("session:archived", list.reload);
  const sessions = useHerd();
  const [ticked, setTicked] = useState<number[]>([]);
  const [busy, attempt] = useAttempt();
  const [, navigate] = useLocation();
  if (!list.data) return <Unread of={list} />;
  if (list.data.length === 0) return <EmptyState title="No pull request is open" />;
  const chosen = list.data.map(({ number }) => number).filter((number) => ticked.includes(number));

  async function merge({ number, title, headSha, baseRefName }: OpenPr): Promise<void> {
    const send = (confirm: unknown): Promise<unknown> =>
      api.call("POST /api/prs/merge", { body: { repo, number, headSha, confirm } });
    const text = `${title}, at ${headSha.slice(0, 8)}. Its branch is deleted afterwards.`;
    const isMerged = await confirmMerge(`Merge #${number} into ${baseRefName}?`, text, send).finally(list.reload);
    if (isMerged) toast(`Merged #${number} into ${baseRefName}.`);
  }
  async function launch(): Promise<void> {
    const started = await api.call("POST /api/sessions", { body: launchRequest(repo, chosen) });
    if (!("held" in started)) navigate(sessionPath(started));
  }
  return (
    <>
      <Row>
        <p className={styles.words}>Tick some, and an agent proposes the order to merge them in.</p>
        <Spacer />
        <Button icon={TrainFront} disabled={busy || chosen.length === 0} onClick={() => attempt(launch)}>
          Merge train
        </Button>
      </Row>
      <ul className={styles.rows}>
        {list.data.map((pr) => {
          const { number, isDraft, kind, author, baseRefName } = pr;
          const session = sessions.find(({ id }) => id === pr.sessionId);
          const toggle = (): void =>
            setTicked(chosen.includes(number) ? chosen.filter((it) => it !== number) : [...chosen, number]);
          const tick = (
            <input
              type="checkbox"
              className={styles.tick}
              aria-label={`Put #${number} on the train`}
              checked={chosen.includes(number)}
              onChange={toggle}
            />
          );
          const notes = (
            <>
              {isDraft && <Badge>draft</Badge>}
              {kind !== "regular" && <Badge>{kind === "release" ? "release" : "dependency"}</Badge>}
              <span className={styles.aside}>
                {session ? <Link href={sessionPath(session, "pr")}>{session.desig}</Link> : author} into {baseRefName}
              </span>
            </>
          );
          return (
            <ItemRow key={number} item={pr} before={tick} notes={notes}>
              <Button
                icon={GitMerge}
                disabled={busy || isDraft}
                aria-label={`Merge #${number}`}
                onClick={() => attempt(() => merge(pr))}
              >
                Merge
              </Button>
            </ItemRow>
          );
        })}
      </ul>
    </>
  );
}

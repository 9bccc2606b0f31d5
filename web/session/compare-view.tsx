// Several tries at one task, side by side: a column for each, and a row for each file that any of them changed.
import { type CSSProperties, type ReactNode, useCallback, useEffect, useState } from "react";
import { Link, useParams } from "wouter";
import { navigate } from "wouter/use-browser-location";
import type { Session } from "../../src/herd/wire";
import type { DiffFile } from "../../src/herd/worktree/wire";
import { api } from "../data/api";
import { compact, plural, sessionPath, totalTokens } from "../data/format";
import type { Listing } from "../data/herd-store";
import { useEntry, useHerd } from "../data/live";
import { useApi } from "../data/use-api";
import { SessionState } from "../herd/state";
import { Button, LinkButton } from "../ui/button";
import { confirm } from "../ui/dialog";
import { DiffStat } from "../ui/figures";
import { EmptyState, Notice, Page, Row, Spacer } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { visible, visiblePath } from "./code/visible";
import styles from "./compare.module.css";
import { agentLabel } from "./props";
import { estimatePx, FileDiff } from "./review/file-diff";
import { Near, NearScroller } from "./review/near";
import { useDiff } from "./review/use-diff";
import { useFollowed } from "./use-followed";

type Changes = Map<string, DiffFile>;

export function CompareView(): ReactNode {
  const { group } = useParams<{ group: string }>();
  const variants = useHerd().filter(({ variantGroup }) => variantGroup === group);
  const [changes, setChanges] = useState<Record<string, Changes>>({});
  const report = useCallback((id: string, files: DiffFile[]) => {
    setChanges((all) => ({ ...all, [id]: new Map(files.map((file) => [file.path, file])) }));
  }, []);
  if (variants.length === 0) {
    return (
      <Page title="Compare">
        <EmptyState
          title="None of these tries is active"
          action={<LinkButton href="/done">See what is done</LinkButton>}
        >
          Restore one to compare it.
        </EmptyState>
      </Page>
    );
  }
  const paths = [...new Set(variants.flatMap(({ id }) => [...(changes[id]?.keys() ?? [])]))].sort();
  return (
    <div className={styles.compare} style={{ "--columns": variants.length } as CSSProperties}>
      <div className={styles.title}>
        <h1>Compare {plural(variants.length, "try", "tries")}</h1>
        <p className="truncate faint">{visible(variants[0]?.prompt.slice(0, 400) ?? "")}</p>
      </div>
      <NearScroller label="Changes of each try" className={styles.scroller}>
        <div className={`${styles.row} ${styles.heads}`}>
          {variants.map(({ id }) => (
            <Head key={id} id={id} others={variants.filter((other) => other.id !== id)} report={report} />
          ))}
        </div>
        <div className={styles.row}>
          {variants.map(({ id }) => (
            <LastWords key={id} id={id} />
          ))}
        </div>
        {paths.map((path) => {
          const files = variants.map(({ id }) => changes[id]?.get(path));
          const height = Math.max(...files.map((file) => (file ? estimatePx(file) : 0)));
          return (
            <Near key={path} className={styles.row} estimatePx={height}>
              {() =>
                variants.map((variant, column) => {
                  const file = files[column];
                  const first = files.findIndex((other) => file?.patch && other?.patch === file.patch);
                  const twin = first < column ? variants[first] : undefined;
                  return (
                    <div key={variant.id}>
                      {file && !twin ? (
                        <FileDiff file={file} source={variant} layout="unified" />
                      ) : (
                        <p className={styles.absent}>
                          <span className="mono">{visiblePath(path)}</span>{" "}
                          {twin
                            ? `is the same as in ${twin.desig}.`
                            : changes[variant.id]
                              ? "is unchanged."
                              : "is not known yet."}
                        </p>
                      )}
                    </div>
                  );
                })
              }
            </Near>
          );
        })}
      </NearScroller>
    </div>
  );
}

interface HeadProps {
  id: string;
  others: Listing[];
  report(id: string, files: DiffFile[]): void;
}

function Head({ id, others, report }: HeadProps): ReactNode {
  const entry = useEntry(id);
  const { data, error } = useDiff({ id }, entry?.session.diffSize?.files);
  const [busy, attempt] = useAttempt();
  useEffect(() => data && report(id, data.files), [id, data, report]);
  if (!entry) return null;
  const { session, hold } = entry;
  return (
    <div className={styles.head}>
      <Row>
        <Link href={sessionPath(session, "diff")} className="truncate">
          <span className="mono faint">{session.desig}</span> <strong>{agentLabel(session)}</strong>
        </Link>
        <Spacer />
        {others.length > 0 && (
          <Button
            disabled={busy}
            aria-label={`Keep ${session.desig}`}
            onClick={() => attempt(() => keep(session, others))}
          >
            Keep
          </Button>
        )}
      </Row>
      <div className={styles.facts}>
        <SessionState session={session} hold={hold} />
        <span>{plural(session.diffSize?.files ?? 0, "file")}</span>
        <DiffStat size={session.diffSize} />
        {session.tokens && <span>{compact(totalTokens(session.tokens))} tokens</span>}
      </div>
      {error && <Notice tone="danger">{error.message}</Notice>}
    </div>
  );
}

function LastWords({ id }: { id: string }): ReactNode {
  const read = useApi("GET /api/sessions/:id/messages", { params: { id }, query: { limit: 1 } });
  const text = useFollowed(read, id, "session:messages").data?.messages[0]?.text ?? "";
  return (
    <div>
      <p className={styles.words}>{visible(text.slice(0, 1000))}</p>
    </div>
  );
}

async function keep(session: Session, others: Listing[]): Promise<void> {
  const text = `This archives ${others.map(({ desig }) => desig).join(", ")}. The work is saved and can be restored.`;
  if (!(await confirm({ title: `Keep ${session.desig}?`, text, action: "Archive the others" }))) return;
  for (const { id } of others) await api.call("DELETE /api/sessions/:id", { params: { id } });
  navigate(sessionPath(session, "diff"));
}

import type { ReactNode } from "react";
import { Link } from "wouter";
import type { Learning } from "../../src/upkeep/wire";
import { api } from "../data/api";
import { baseName, plural } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { EmptyState, Notice, Row, Section } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { ForgeLink, Item, Items, Note } from "./item";

const GROUPS = [
  ["proposed", "Proposed", { approve: "Approve", dismiss: "Dismiss" }],
  ["active", "In force", { promote: "Add to CLAUDE.md", retire: "Retire" }],
  ["promoted", "Promoted", {}],
  ["retired", "Retired", { restore: "Restore" }],
] as const;

type Action = "approve" | "dismiss" | "promote" | "retire" | "restore";

export function Learnings({ repo, pending }: { repo: string; pending: Learning[] }): ReactNode {
  const { data, error, reload } = useApi("GET /api/learnings", { query: { repo } });
  const [busy, attempt] = useAttempt();
  useServerEvent("learnings:update", reload);
  if (!data) return error && <Notice tone="danger">{error.message}</Notice>;
  const { learnings, distiller } = data;
  const act = (action: Action, id: string): unknown =>
    attempt(() =>
      action === "approve"
        ? api.call("POST /api/learnings/:id/approve", { params: { id }, body: {} })
        : api.call(`POST /api/learnings/:id/${action}`, { params: { id } }),
    );
  const noteOf = (it: Learning): string =>
    [
      it.rationale,
      it.scopeGlobs.length > 0 && `only for ${it.scopeGlobs.join(", ")}`,
      it.replaces && `replaces “${learnings.find(({ id }) => id === it.replaces)?.rule}”`,
      plural(it.evidenceCount, "signal"),
      it.injectedCount > 0 && `went well in ${it.helpfulCount} of ${plural(it.injectedCount, "session")}`,
      it.ineffectiveCount > 0 && "the distiller doubts that it works",
    ]
      .filter(Boolean)
      .join(" · ");
  const elsewhere = [...Map.groupBy(pending, (it) => it.repoPath)].filter(([path]) => path !== repo);
  return (
    <>
      <Row gap={3} wrap>
        <Button
          disabled={busy || distiller.running}
          onClick={() => attempt(() => api.call("POST /api/learnings/distill", { query: { repo } }))}
        >
          {distiller.running ? "Distilling…" : "Distil now"}
        </Button>
        <Note>New agents get a rule only once you approve it.</Note>
        {elsewhere.map(([path, own]) => (
          <Link key={path} href={`/upkeep/learnings?${new URLSearchParams({ repo: path })}`}>
            {own.length} proposed in {baseName(path)}
          </Link>
        ))}
      </Row>
      {distiller.error && (
        <Notice tone={distiller.healthy ? "attention" : "danger"}>
          The distiller {distiller.healthy ? "failed" : "keeps failing"}: {distiller.error}
        </Notice>
      )}
      {learnings.every(({ status }) => status === "dismissed") && (
        <EmptyState title="No rules yet">
          They are distilled from your corrections and the critic's findings.
        </EmptyState>
      )}
      {GROUPS.map(([status, title, actions]) => {
        const own = learnings.filter((it) => it.status === status);
        if (own.length === 0) return null;
        return (
          <Section key={status} title={title} note={own.length}>
            <Items>
              {own.map((it) => (
                <Item key={it.id} title={it.rule} note={noteOf(it)}>
                  <ForgeLink url={it.promotion?.url} />
                  {Object.entries(actions).map(([action, label], index) => (
                    <Button
                      key={action}
                      variant={index === 0 ? "default" : "quiet"}
                      disabled={busy}
                      // The second half of a double click would hit the button that has taken this one's place.
                      onClick={({ detail }) => detail < 2 && act(action as Action, it.id)}
                    >
                      {label}
                    </Button>
                  ))}
                </Item>
              ))}
            </Items>
          </Section>
        );
      })}
    </>
  );
}

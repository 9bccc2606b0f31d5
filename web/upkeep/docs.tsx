import type { ReactNode } from "react";
import { api } from "../data/api";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Age } from "../ui/figures";
import { Badge, EmptyState, Notice, Section } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { ForgeLink, Item, Items, Note } from "./item";

const OUTCOMES = {
  running: "Running",
  pushed: "Added to the code's pull request",
  pr: "Opened a pull request",
  observe: "Would have published",
  nochange: "Nothing to change",
  error: "Failed",
};

export function Docs({ repo }: { repo: string }): ReactNode {
  const settings = useApi("GET /api/settings", {}).data;
  const { data: runs, error, reload } = useApi("GET /api/doc-agent/runs", { query: { repo } });
  const [busy, attempt] = useAttempt();
  useServerEvent("doc-agent:started", reload);
  useServerEvent("doc-agent:done", reload);
  if (!runs || !settings) return error && <Notice tone="danger">{error.message}</Notice>;
  if (!settings.docAgentEnabled) {
    return (
      <EmptyState title="The doc agent is off">
        Start the server with SHEPHERD_DOC_AGENT=1, and list the pages under docs in shepherd.toml.
      </EmptyState>
    );
  }
  const run = (
    <Button
      disabled={busy || runs[0]?.outcome === null}
      onClick={() => attempt(() => api.call("POST /api/doc-agent", { query: { repo } }))}
    >
      Run now
    </Button>
  );
  return (
    <Section title="Doc agent" note={settings.docAgentAct ? "Publishes" : "Observes only"} actions={run}>
      {runs.length === 0 ? (
        <Note>It runs on green feature pull requests, after their merge, and at night.</Note>
      ) : (
        <Items>
          {runs.map(({ id, outcome, trigger, detail, files, dropped, url, startedAt }) => (
            <Item
              key={id}
              title={OUTCOMES[outcome ?? "running"]}
              note={[trigger, files.join(", "), detail].filter(Boolean).join(" · ")}
            >
              {dropped.length > 0 && <Badge title={dropped.join(", ")}>{dropped.length} dropped</Badge>}
              <ForgeLink url={url} />
              <Age at={startedAt} ago />
            </Item>
          ))}
        </Items>
      )}
    </Section>
  );
}

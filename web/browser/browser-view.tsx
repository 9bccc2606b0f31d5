import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { BrowserStatus } from "../../src/assistant/wire";
import { api } from "../data/api";
import { plural } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { RepoPicker } from "../task/repo-picker";
import { Button } from "../ui/button";
import { EmptyState, Notice, Page, Row, Section, Spacer, Stack } from "../ui/layout";
import { attempt } from "../ui/toast";
import styles from "./browser.module.css";
import { LiveView } from "./live-view";

export function BrowserView(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const repos = useApi("GET /api/repos", {}).data?.repos;
  const repo = search.get("repo") ?? repos?.[0]?.path;
  const { data, error, reload } = useApi("GET /api/browser", repo ? { query: { repo } } : null);
  useServerEvent("browser:changed", reload);
  useServerEvent("settings:changed", reload);
  useServerEvent("session:new", reload);
  useServerEvent("session:archived", reload);
  const turn = (sharedBrowserEnabled: boolean) => () =>
    attempt(() => api.call("PUT /api/repo-config", { query: { repo }, body: { sharedBrowserEnabled } }));
  const toolbar = repo && (
    <div className={styles.toolbar}>
      <RepoPicker repos={repos ?? []} value={repo} onChange={(path) => setSearch({ repo: path })} />
      {data?.enabled && <Button onClick={turn(false)}>Turn off</Button>}
    </div>
  );
  return (
    <Page title="Shared Browser" toolbar={toolbar}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      {repos?.length === 0 && <EmptyState title="There is no repository yet" />}
      {data?.enabled === false && (
        <EmptyState title="The Shared Browser is off" action={<Button onClick={turn(true)}>Turn on</Button>}>
          Log in to a site here once, and this repository's agents can use that login.
        </EmptyState>
      )}
      {repo && data?.enabled && (
        <div className={styles.layout}>
          <Stack>
            {data.logins.map((login) => (
              <LoginRequest key={login.id} login={login} />
            ))}
            <LiveView repo={repo} wanted={data.logins[0]?.targetId} />
          </Stack>
          <Sessions sessions={data.sessions} />
        </div>
      )}
    </Page>
  );
}

function LoginRequest({ login: { id, desig, url, reason } }: { login: BrowserStatus["logins"][number] }): ReactNode {
  const resolve = (outcome: "done" | "cancelled") => () =>
    attempt(() => api.call("POST /api/sessions/:id/browser/login", { params: { id }, body: { outcome } }));
  return (
    <Notice tone="attention">
      <Row wrap>
        <p>
          {desig} asks you to log in to <strong>{new URL(url).host}</strong>: {reason}
        </p>
        <Spacer />
        <Button onClick={resolve("done")}>I am logged in</Button>
        <Button onClick={resolve("cancelled")}>Decline</Button>
      </Row>
    </Notice>
  );
}

function Sessions({ sessions }: Pick<BrowserStatus, "sessions">): ReactNode {
  const set = (id: string, revoked: boolean) => () =>
    attempt(() => api.call("PUT /api/sessions/:id/browser", { params: { id }, body: { revoked } }));
  return (
    <Section title="Sessions">
      <Stack gap={2}>
        {sessions.length === 0 && <p className="faint">None in this repository.</p>}
        {sessions.map(({ id, desig, connections, revoked }) => (
          <Row key={id}>
            <span className="mono">{desig}</span>
            <span className="faint">{revoked ? "Revoked" : connections > 0 && plural(connections, "connection")}</span>
            <Spacer />
            <Button aria-label={`${revoked ? "Allow" : "Revoke"} ${desig}`} onClick={set(id, !revoked)}>
              {revoked ? "Allow" : "Revoke"}
            </Button>
          </Row>
        ))}
      </Stack>
    </Section>
  );
}

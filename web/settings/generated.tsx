// The forms that the settings table gives.
import type { ReactNode } from "react";
import { useSearchParams } from "wouter";
import type { SettingInfo } from "../../src/base/setting";
import { api } from "../data/api";
import { useServerEvent } from "../data/live";
import { type Resource, useApi } from "../data/use-api";
import { RepoPicker } from "../task/repo-picker";
import { LinkButton } from "../ui/button";
import { InlineText } from "../ui/inline-text";
import { EmptyState, Notice, Section } from "../ui/layout";
import { asText, SettingField } from "./setting-field";
import { SettingRow } from "./setting-row";
import styles from "./settings.module.css";

type Values = Record<string, unknown>;

interface FormProps {
  rows: SettingInfo[];
  values: Resource<Values>;
  save(patch: Values): Promise<unknown>;
}

function Form({ rows, values: { data, error, reload }, save }: FormProps): ReactNode {
  useServerEvent("settings:changed", reload);
  if (error) return <Notice tone="danger">{error.message}</Notice>;
  if (!data) return null;
  return [...Map.groupBy(rows, (row) => row.group)].map(([group, members]) => (
    <Section key={group} title={group}>
      {members.map((row) => (
        <SettingField
          key={row.key}
          row={row}
          value={data[row.reportedAs ?? row.key]}
          save={(value) => save({ [row.key]: value })}
        />
      ))}
    </Section>
  ));
}

export function ServerSettings(): ReactNode {
  const table = useApi("GET /api/settings/table", {}).data ?? [];
  const values = useApi("GET /api/settings", {});
  const fixed = table.filter((row) => row.level === "env");
  return (
    <>
      <Form
        rows={table.filter((row) => row.level === "global")}
        values={values}
        save={(body) => api.call("PATCH /api/settings", { body })}
      />
      {values.data && fixed.length > 0 && (
        <details className={styles.environment}>
          <summary>{fixed.length} more are read from the environment when the server starts</summary>
          {fixed.map((row) => (
            <SettingRow key={row.key} label={<code>{row.env}</code>} help={<InlineText text={row.help} />}>
              {asText(row.default) && <span className="faint">Default: {asText(row.default)}</span>}
            </SettingRow>
          ))}
        </details>
      )}
    </>
  );
}

export function RepoSettings(): ReactNode {
  const [params, setParams] = useSearchParams();
  const table = useApi("GET /api/settings/table", {}).data ?? [];
  const repos = useApi("GET /api/repos", {}).data?.repos;
  const repo = params.get("repo") ?? repos?.[0]?.path;
  const values = useApi("GET /api/repo-config", repo ? { query: { repo } } : null);
  if (!repos) return null;
  if (!repo) {
    return (
      <EmptyState title="No repositories" action={<LinkButton href="/settings">Choose the root folder</LinkButton>}>
        Shepherd lists the git repositories below its root folder, and found none.
      </EmptyState>
    );
  }
  return (
    <>
      <div className={styles.repo}>
        <RepoPicker repos={[...repos, { path: repo }]} value={repo} onChange={(path) => setParams({ repo: path })} />
      </div>
      <Form
        key={repo}
        rows={table.filter((row) => row.level === "repo")}
        values={values}
        save={(body) => api.call("PUT /api/repo-config", { query: { repo }, body })}
      />
    </>
  );
}

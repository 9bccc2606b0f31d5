// The forms that the settings table gives.
import { type ReactNode, useState } from "react";
import { useSearchParams } from "wouter";
import type { SettingInfo } from "../../src/base/setting";
import { api } from "../data/api";
import { useServerEvent } from "../data/live";
import { type Resource, useApi } from "../data/use-api";
import { RepoPicker } from "../task/repo-picker";
import { LinkButton } from "../ui/button";
import { SearchInput } from "../ui/field";
import { Fold } from "../ui/fold";
import { InlineText } from "../ui/inline-text";
import { EmptyState, Notice } from "../ui/layout";
import { asText, SettingField } from "./setting-field";
import { SettingRow } from "./setting-row";
import styles from "./settings.module.css";

type Values = Record<string, unknown>;

interface FormProps {
  rows: SettingInfo[];
  search: string;
  values: Resource<Values>;
  save(patch: Values): Promise<unknown>;
}

function matching(rows: SettingInfo[], search: string): SettingInfo[] {
  const words = search.toLowerCase().split(/\s+/);
  return rows.filter(({ key, env, group, label, help }) => {
    const text = [key, env, group, label, help].join(" ").toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

/** The groups are folded but for the first, so that the page is its own table of contents. A search unfolds them. */
function Form({ rows, search, values: { data, error, reload }, save }: FormProps): ReactNode {
  useServerEvent("settings:changed", reload);
  if (error) return <Notice tone="danger">{error.message}</Notice>;
  if (!data) return null;
  return [...Map.groupBy(rows, (row) => row.group)].map(([group, members], index) => (
    <Fold key={group} title={group} note={members.length} open={index === 0 || search !== ""}>
      {members.map((row) => (
        <SettingField
          key={row.key}
          row={row}
          value={data[row.reportedAs ?? row.key]}
          save={(value) => save({ [row.key]: value })}
        />
      ))}
    </Fold>
  ));
}

function Search({
  value,
  found,
  onChange,
}: {
  value: string;
  found: number;
  onChange(value: string): void;
}): ReactNode {
  return (
    <div className={styles.search}>
      <SearchInput label="Search these settings" value={value} onChange={(event) => onChange(event.target.value)} />
      {value && found === 0 && <p className="faint">No setting on this tab matches.</p>}
    </div>
  );
}

export function ServerSettings(): ReactNode {
  const [search, setSearch] = useState("");
  const table = matching(useApi("GET /api/settings/table", {}).data ?? [], search);
  const values = useApi("GET /api/settings", {});
  const rows = table.filter((row) => row.level === "global");
  const fixed = table.filter((row) => row.level === "env");
  return (
    <>
      <Search value={search} found={rows.length + fixed.length} onChange={setSearch} />
      <Form rows={rows} search={search} values={values} save={(body) => api.call("PATCH /api/settings", { body })} />
      {values.data && fixed.length > 0 && (
        <Fold title="Read from the environment at start" note={fixed.length} open={search !== ""}>
          {fixed.map((row) => (
            <SettingRow key={row.key} label={<code>{row.env}</code>} help={<InlineText text={row.help} />}>
              {asText(row.default) && <span className="faint">Default: {asText(row.default)}</span>}
            </SettingRow>
          ))}
        </Fold>
      )}
    </>
  );
}

export function RepoSettings(): ReactNode {
  const [params, setParams] = useSearchParams();
  const [search, setSearch] = useState("");
  const table = useApi("GET /api/settings/table", {}).data ?? [];
  const rows = matching(table, search).filter((row) => row.level === "repo");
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
      <Search value={search} found={rows.length} onChange={setSearch} />
      <Form
        key={repo}
        rows={rows}
        search={search}
        values={values}
        save={(body) => api.call("PUT /api/repo-config", { query: { repo }, body })}
      />
    </>
  );
}

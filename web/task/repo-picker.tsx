import type { ReactNode } from "react";
import { repoNames } from "../herd/arrange";
import { Field, Select } from "../ui/field";

interface RepoPickerProps {
  repos: { path: string }[];
  value: string;
  onChange(path: string): void;
}

export function RepoPicker({ repos, value, onChange }: RepoPickerProps): ReactNode {
  return (
    <Field label="Repository">
      <Select value={value} title={value} onChange={(event) => onChange(event.target.value)}>
        {[...repoNames(repos.map((repo) => repo.path))].map(([path, name]) => (
          <option key={path} value={path}>
            {name}
          </option>
        ))}
      </Select>
    </Field>
  );
}

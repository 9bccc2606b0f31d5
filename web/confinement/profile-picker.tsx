import type { ReactNode } from "react";
import type { SandboxProfile } from "../../src/herd/wire";
import { useApi } from "../data/use-api";
import { Field, Select } from "../ui/field";
import { PROFILES } from "./profiles";

interface PickerProps {
  repoPath: string;
  /** Undefined follows the repository. */
  value: SandboxProfile | undefined;
  onChange(profile: SandboxProfile | undefined): void;
}

export function ProfilePicker({ repoPath, value, onChange }: PickerProps): ReactNode {
  const config = useApi("GET /api/repo-config", repoPath ? { query: { repo: repoPath } } : null).data;
  const usual = config && PROFILES[config.sandboxProfile as SandboxProfile];
  return (
    <Field label="Sandbox">
      <Select
        value={value ?? ""}
        title={(value ? PROFILES[value] : usual)?.meaning}
        onChange={({ target }) => onChange((target.value as SandboxProfile) || undefined)}
      >
        <option value="">{usual ? `Default (${usual.label.toLowerCase()})` : "Default"}</option>
        {Object.entries(PROFILES).map(([profile, { label, meaning }]) => (
          <option key={profile} value={profile} title={meaning}>
            {label}
          </option>
        ))}
      </Select>
    </Field>
  );
}

import { Check, RotateCcw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { errorMessage } from "../../src/base/errors";
import type { SettingInfo } from "../../src/base/setting";
import { IconButton } from "../ui/button";
import { Input, Select, Switch } from "../ui/field";
import { InlineText } from "../ui/inline-text";
import { isComposing } from "../ui/keyboard";
import { SettingRow } from "./setting-row";
import styles from "./settings.module.css";

export function asText(value: unknown): string {
  return Array.isArray(value) ? value.join(", ") : String(value ?? "");
}

/** Empty text clears the setting. Text that is no number is left for the server to refuse by name. */
function fromText({ type }: SettingInfo, text: string): unknown {
  if (text.trim() === "") return null;
  if (type === "list")
    return text
      .split(",")
      .map((item) => item.trim())
      .filter(Boolean);
  return type === "number" && Number.isFinite(Number(text)) ? Number(text) : text.trim();
}

interface SettingFieldProps {
  row: SettingInfo;
  /** For a secret, whether one is set. */
  value: unknown;
  save(value: unknown): Promise<unknown>;
}

/** Saves when a choice is made, or a text field is left. */
export function SettingField({ row, value, save }: SettingFieldProps): ReactNode {
  // What was entered stands until the server reports another value than the one it replaced.
  const [edit, setEdit] = useState<{ text: string; over: string; sent?: boolean }>();
  const [outcome, setOutcome] = useState<{ error?: string }>();
  const current = row.secret ? "" : asText(value);
  if (edit?.sent && edit.over !== current) setEdit(undefined);
  const text = edit?.text ?? current;

  async function commit(next: unknown): Promise<void> {
    setOutcome(undefined);
    try {
      await save(next);
      setOutcome({});
      setEdit((now) => (next === null || row.secret ? undefined : now && { ...now, sent: true }));
    } catch (error) {
      setOutcome({ error: errorMessage(error) });
    }
  }

  function commitText(): void {
    if (text !== current) return void (edit?.sent || commit(fromText(row, text)));
    setEdit(undefined);
    if (outcome?.error) setOutcome(undefined);
  }

  function control(): ReactNode {
    if (row.type === "boolean") {
      return (
        <Switch aria-label={row.label} checked={value === true} onChange={(event) => commit(event.target.checked)} />
      );
    }
    if (row.choices) {
      return (
        <Select aria-label={row.label} value={current} onChange={(event) => commit(fromText(row, event.target.value))}>
          {row.default == null && <option value="">Not set</option>}
          {row.choices.map((choice) => (
            <option key={choice}>{choice}</option>
          ))}
        </Select>
      );
    }
    return (
      <Input
        aria-label={row.label}
        aria-invalid={Boolean(outcome?.error)}
        type={row.secret ? "password" : "text"}
        inputMode={row.type === "number" ? "decimal" : undefined}
        placeholder={row.secret && value ? "Set; type to replace" : "Not set"}
        spellCheck={false}
        autoCapitalize="off"
        value={text}
        onChange={(event) => setEdit({ text: event.target.value, over: current })}
        onBlur={commitText}
        onKeyDown={(event) => event.key === "Enter" && !isComposing(event.nativeEvent) && commitText()}
      />
    );
  }

  const label = (
    <>
      {row.label}
      <span role="status" className={styles.saved}>
        {outcome && !outcome.error && (
          <>
            <Check aria-hidden /> Saved
          </>
        )}
      </span>
    </>
  );
  const changed = row.secret ? value === true : current !== asText(row.default);
  return (
    <SettingRow label={label} help={<InlineText text={row.help} />} error={outcome?.error}>
      {changed && <IconButton icon={RotateCcw} label={`Reset ${row.label}`} onClick={() => commit(null)} />}
      {control()}
    </SettingRow>
  );
}

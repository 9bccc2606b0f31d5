import type { ReactNode } from "react";
import { api } from "../data/api";
import { compact, moment } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Notice, Section } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { useAttempt } from "../ui/toast";
import { Line, Lines } from "./line";
import styles from "./machine.module.css";

/** `shepherd backup list` has them all. */
const SHOWN = 3;

export function Backups(): ReactNode {
  const { data, error, reload } = useApi("GET /api/backups", {});
  const [busy, run] = useAttempt();
  useServerEvent("backup:made", reload);
  const button = (
    <Button disabled={busy} onClick={() => run(() => api.call("POST /api/backups"))}>
      Back up now
    </Button>
  );
  return (
    <Section title="Backups" note={data && `${data.backups.length} in ${data.dir}`} actions={button}>
      {error && <Notice tone="danger">{error.message}</Notice>}
      <Lines empty={data ? "None yet. One is made every hour." : "Reading…"}>
        {(data?.backups ?? []).slice(0, SHOWN).map(({ name, at, bytes }) => (
          <Line key={name} glyph={<StateGlyph kind="finished" label="verified" />} label={moment(at)}>
            <code>{name}</code> · {compact(bytes)}B
          </Line>
        ))}
      </Lines>
      {data?.backups[0] && (
        <p className={styles.none}>
          To restore one, stop the server and run <code>shepherd backup restore</code> with its name.
        </p>
      )}
    </Section>
  );
}

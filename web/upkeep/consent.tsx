import type { ReactNode } from "react";
import { api } from "../data/api";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { Row, Stack } from "../ui/layout";
import { attempt } from "../ui/toast";
import styles from "./upkeep.module.css";

/** Asks once, and only on a server that could send something. */
export function Consent(): ReactNode {
  const { data, reload } = useApi("GET /api/settings", {});
  useServerEvent("settings:changed", reload);
  if (!data?.telemetryAvailable || data.telemetryConsent !== "unset") return null;
  const answer = (telemetryConsent: string): unknown =>
    attempt(() => api.call("PUT /api/settings", { body: { telemetryConsent } }));
  return (
    <aside className={styles.consent} aria-label="Usage figures">
      <Stack>
        <p>
          Send anonymous usage figures? They name your system, Shepherd's version and the features in use, and never
          code, paths or repositories. You can change this in Settings.
        </p>
        <Row>
          <Button onClick={() => answer("granted")}>Send them</Button>
          <Button onClick={() => answer("denied")}>Do not send</Button>
        </Row>
      </Stack>
    </aside>
  );
}

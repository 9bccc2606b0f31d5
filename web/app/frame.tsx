import { type ReactNode, Suspense, useEffect } from "react";
import { matchRoute, Route, useLocation, useRouter } from "wouter";
import { useCell } from "../data/cell";
import { connect, epoch } from "../data/connection";
import { useIsLive } from "../data/live";
import { watchForAbsence } from "../herd/absence";
import { Rail } from "../herd/rail";
import { LinkButton } from "../ui/button";
import { DialogOutlet } from "../ui/dialog";
import { EmptyState } from "../ui/layout";
import { StateGlyph } from "../ui/state-glyph";
import { Toasts } from "../ui/toast";
import { Consent } from "../upkeep/consent";
import { Bar } from "./bar";
import { listenForShortcuts } from "./commands";
import { CrashBoundary } from "./crash-boundary";
import styles from "./frame.module.css";
import { useGeneralCommands } from "./general-commands";
import { views } from "./views";

/** The bar, the state of the connection, and the view at the present address. */
export function Frame(): ReactNode {
  useEffect(connect, []);
  useEffect(listenForShortcuts, []);
  useEffect(watchForAbsence, []);
  useGeneralCommands();
  const [location] = useLocation();
  const { parser } = useRouter();
  const view = views.find(({ path }) => matchRoute(parser, path, location)[0]);
  const loaded = useCell(epoch) > 0;
  const live = useIsLive();
  return (
    <div className={styles.frame} data-focused={view?.focused}>
      <Bar current={view} />
      <div role="status" className={styles.connection}>
        {!live && (
          <p>
            <StateGlyph kind="unknown" />
            <strong>Reconnecting…</strong> The server does not answer, so the state of the herd is unknown.
          </p>
        )}
      </div>
      <div className={styles.body}>
        {loaded && view?.focused && <Rail />}
        <main className={styles.main}>
          <CrashBoundary key={view?.path}>
            <Suspense>
              {loaded && (view ? <Route path={view.path} component={view.component} /> : <NotFound />)}
            </Suspense>
          </CrashBoundary>
        </main>
      </div>
      <Consent />
      <DialogOutlet />
      <Toasts />
    </div>
  );
}

function NotFound(): ReactNode {
  return <EmptyState title="There is no such page" action={<LinkButton href="/">Go to the herd</LinkButton>} />;
}

// A session's profile, and the hosts that its sandbox blocked.
import { Shield, ShieldAlert, ShieldOff } from "lucide-react";
import type { ReactNode } from "react";
import type { Session } from "../../src/herd/wire";
import { api } from "../data/api";
import { useCell } from "../data/cell";
import { followed } from "../data/followed";
import { baseName, plural } from "../data/format";
import type { SessionProps } from "../session/props";
import { Button } from "../ui/button";
import { Dialog, openDialog } from "../ui/dialog";
import { Badge } from "../ui/layout";
import { toast, useAttempt } from "../ui/toast";
import styles from "./confinement.module.css";
import { PROFILES } from "./profiles";

const drops = followed(() => api.call("GET /api/egress-drops"), ["session:egress-drop", "settings:changed"]);

function BlockedHost({ session, host }: SessionProps & { host: string }): ReactNode {
  const [busy, run] = useAttempt();
  async function allow(): Promise<void> {
    await api.call("POST /api/sessions/:id/egress/allow", { params: { id: session.id }, body: { host } });
    toast(`Allowed ${host} in ${baseName(session.repoPath)}.`);
  }
  return (
    <li>
      <code>{host}</code>
      <Button aria-label={`Allow ${host}`} disabled={busy} onClick={() => run(allow)}>
        Allow
      </Button>
    </li>
  );
}

function SandboxDialog({ session, close }: SessionProps & { close(): void }): ReactNode {
  const all = useCell(drops);
  const hosts = all?.[session.id] ?? [];
  const { label, meaning } = PROFILES[session.sandboxProfile];
  const isKnown = all && session.egressApplied && !session.host && session.archivedAt === null;
  return (
    <Dialog title={`Sandbox of ${session.desig}: ${label}`} onClose={close}>
      <p className={styles.text}>{meaning} A session keeps the profile that it started with.</p>
      {isKnown && hosts.length === 0 && <p className={styles.text}>No host is blocked.</p>}
      {hosts.length > 0 && (
        <>
          <ul className={styles.hosts} aria-label="Blocked hosts">
            {hosts.map((host) => (
              <BlockedHost key={host} session={session} host={host} />
            ))}
          </ul>
          <p className={styles.text}>
            Every autonomous session in {baseName(session.repoPath)} can send data to a host that you allow. To take it
            back, edit the repository's extra hosts in Settings.
          </p>
        </>
      )}
    </Dialog>
  );
}

function Opener({ session, children }: { session: Session; children: ReactNode }): ReactNode {
  const open = (): void => openDialog((close) => <SandboxDialog session={session} close={close} />);
  return (
    <button type="button" className={styles.opener} aria-haspopup="dialog" onClick={open}>
      {children}
    </button>
  );
}

export function BlockedMark({ session }: SessionProps): ReactNode {
  return session.egressApplied && session.archivedAt === null ? <Blocked session={session} /> : null;
}

/** Apart, so that a herd with no autonomous session asks for nothing. */
function Blocked({ session }: SessionProps): ReactNode {
  const hosts = useCell(drops)?.[session.id];
  if (!hosts) return null;
  return (
    <Opener session={session}>
      <Badge tone="attention" title={`The sandbox blocked\n${hosts.join("\n")}`}>
        <ShieldAlert aria-hidden />
        {plural(hosts.length, "host")} blocked
      </Badge>
    </Opener>
  );
}

export function ProfilePanel({ session }: SessionProps): ReactNode {
  if (session.terminal) return null;
  const { label, meaning } = PROFILES[session.sandboxProfile];
  const isTrusted = session.sandboxProfile === "trusted";
  const Icon = isTrusted ? ShieldOff : Shield;
  const badge = (
    <Opener session={session}>
      <Badge title={meaning}>
        <Icon role="img" aria-label="Sandbox" />
        {label}
      </Badge>
    </Opener>
  );
  // On a phone it takes a line, which the usual case is not worth.
  return isTrusted ? <span className="desktop-only">{badge}</span> : badge;
}

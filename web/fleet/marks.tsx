import { Server, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import type { Session } from "../../src/herd/wire";
import { Badge } from "../ui/layout";

/** Names the machine of a session that runs on another. */
export function HostMark({ session: { host, connection } }: { session: Session }): ReactNode {
  if (!host) return null;
  const isLost = connection?.state === "disconnected";
  return (
    <Badge tone={isLost ? "attention" : "neutral"} title={isLost ? `${host.name} is disconnected` : `On ${host.name}`}>
      {isLost ? <Unplug aria-hidden /> : <Server aria-hidden />}
      {host.name}
    </Badge>
  );
}

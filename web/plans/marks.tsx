import { ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { sessionPath } from "../data/format";
import type { SessionProps } from "../session/props";
import { Badge } from "../ui/layout";
import { progressOf, useQueue } from "./queues";

export function QueueMark({ session }: SessionProps): ReactNode {
  const queue = useQueue(session.id);
  if (!queue?.steps.length) return null;
  const active = queue.steps.findLast(({ status }) => status === "active");
  return (
    <Link href={sessionPath(session, "plan")} aria-label={`Build queue: ${progressOf(queue)} steps`}>
      <Badge title={active?.title ?? "Build queue"}>
        <ListChecks aria-hidden />
        {progressOf(queue)}
      </Badge>
    </Link>
  );
}

import { Check } from "lucide-react";
import type { ReactNode } from "react";
import { api } from "../data/api";
import { plural } from "../data/format";
import { useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Act } from "../pulls/actions";
import { Markdown } from "../session/markdown";
import type { SessionProps } from "../session/props";
import { LinkButton } from "../ui/button";
import { EmptyState, Notice, Row, Section, Spacer, Stack } from "../ui/layout";
import { Graph } from "./graph";
import styles from "./intake.module.css";
import { backlogPath } from "./shared";

const list = (heading: string, points: string[]): string =>
  points.length > 0 ? `\n\n**${heading}**\n\n- ${points.join("\n- ")}` : "";

export function DraftTab({ session: { id, repoPath } }: SessionProps): ReactNode {
  const { data, error, reload } = useApi("GET /api/sessions/:id/epic-draft", { params: { id } });
  useServerEvent("session:epic-draft", ({ sessionId }) => sessionId === id && reload());
  if (error) return <Notice tone="danger">{error.message}</Notice>;
  if (data === undefined) return null;
  if (!data) return <EmptyState title="No draft yet">It appears here when the agent hands it in.</EmptyState>;
  const { parent, children, status, revision, parentNumber } = data;
  const approve = (): Promise<unknown> =>
    api.call("POST /api/sessions/:id/epic-draft/approve", { params: { id }, query: { revision } });
  const title = status === "draft" ? `Approve and file ${plural(children.length + 1, "issue")}` : "Finish filing";
  return (
    <div className={styles.draft}>
      <Stack>
        <Row wrap>
          <h2>{parent.title}</h2>
          <Spacer />
          {parentNumber ? (
            <LinkButton href={backlogPath("epics", repoPath, parentNumber)}>Open the epic #{parentNumber}</LinkButton>
          ) : (
            <Act title={title} icon={Check} variant="primary" run={approve} />
          )}
        </Row>
        <Markdown
          text={
            parent.body + list("Acceptance criteria", parent.acceptanceCriteria) + list("Non-goals", parent.nonGoals)
          }
        />
        <Graph
          nodes={children.map((child) => ({ ...child, content: <span className={styles.title}>{child.title}</span> }))}
        />
        {children.map((child) => (
          <Section key={child.key} title={child.title} note={child.key}>
            <Markdown text={child.body + list("Acceptance criteria", child.acceptanceCriteria)} />
          </Section>
        ))}
      </Stack>
    </div>
  );
}

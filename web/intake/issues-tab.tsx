import { Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { api } from "../data/api";
import { herd } from "../data/connection";
import { sessionPath } from "../data/format";
import { useHerd, useServerEvent } from "../data/live";
import { useApi } from "../data/use-api";
import { Button, LinkButton } from "../ui/button";
import { openDialog } from "../ui/dialog";
import { Field, Input, SearchInput } from "../ui/field";
import { Badge, EmptyState, Notice, Row, Spacer } from "../ui/layout";
import { FormDialog } from "./form-dialog";
import styles from "./intake.module.css";
import { backlogPath, ItemRow, Unread } from "./shared";
import { StartButton } from "./start";

export function IssuesTab({ repo }: { repo: string }): ReactNode {
  const list = useApi("GET /api/issues", { query: { repo } });
  useServerEvent("backlog:update", list.reload);
  const sessions = useHerd().flatMap(({ id, repoPath }) => (repoPath === repo && herd.entry(id)?.session) || []);
  const [search, setSearch] = useState("");
  const { data } = list;
  if (!data) return <Unread of={list} />;
  if (data.error) return <Notice tone="danger">The issues could not be read. {data.message}</Notice>;
  if (!data.slug)
    return <EmptyState title="This repository is on no forge">Issues need a remote on GitHub or Gitea.</EmptyState>;

  const words = search.toLowerCase().split(/\s+/);
  const issues = data.issues.filter(({ number, title, labels }) =>
    words.every((word) => `#${number} ${title} ${labels.join(" ")}`.toLowerCase().includes(word)),
  );
  const file = (field: (name: string) => string): Promise<unknown> =>
    api.call("POST /api/issues", { body: { repo, title: field("title"), body: field("body") } }).then(list.reload);
  const ask = (): void =>
    openDialog((close) => (
      <FormDialog title={`New issue in ${data.slug}`} action="File it" submit={file} close={close}>
        <Field label="Title">
          <Input name="title" required maxLength={200} data-autofocus />
        </Field>
        <Field label="Description">
          <textarea name="body" className={styles.text} />
        </Field>
      </FormDialog>
    ));
  return (
    <>
      <Row>
        <SearchInput label="Search the issues" value={search} onChange={(event) => setSearch(event.target.value)} />
        <Spacer />
        <Button icon={Plus} onClick={ask}>
          New issue
        </Button>
      </Row>
      <ul className={styles.rows}>
        {issues.map((issue) => {
          const session = sessions.find(({ issueNumber }) => issueNumber === issue.number);
          const blockers = issue.blockedBy?.map((number) => `#${number}`).join(", ");
          const notes = (
            <>
              {issue.labels.map((label) => (
                <Badge key={label}>{label}</Badge>
              ))}
              {blockers && <span className={styles.aside}>blocked by {blockers}</span>}
            </>
          );
          const start = issue.isEpic ? (
            <LinkButton href={backlogPath("epics", repo, issue.number)}>Open epic</LinkButton>
          ) : (
            <StartButton repoPath={repo} issueRef={issue} />
          );
          return (
            <ItemRow key={issue.number} item={issue} notes={notes}>
              {session ? <Link href={sessionPath(session)}>{session.desig}</Link> : start}
            </ItemRow>
          );
        })}
      </ul>
      {(data.total ?? 0) > data.issues.length && (
        <p className={styles.words}>
          These are the newest {data.issues.length} of {data.total}.
        </p>
      )}
      {issues.length === 0 && <EmptyState title={search ? `No open issue has “${search}”` : "No issue is open"} />}
    </>
  );
}

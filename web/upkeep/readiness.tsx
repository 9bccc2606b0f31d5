import type { ReactNode } from "react";
import { useLocation } from "wouter";
import { api } from "../data/api";
import { sessionPath } from "../data/format";
import { useApi } from "../data/use-api";
import { Button } from "../ui/button";
import { EmptyState, Notice, Section } from "../ui/layout";
import { useAttempt } from "../ui/toast";
import { Item, Items } from "./item";

export function Readiness({ repo }: { repo: string }): ReactNode {
  const { data, error } = useApi("GET /api/readiness", { query: { repo } });
  const [busy, attempt] = useAttempt();
  const [, navigate] = useLocation();
  if (!data) return error && <Notice tone="danger">{error.message}</Notice>;
  if (!data.applicable) {
    return <EmptyState title="Not scored">Only JavaScript, TypeScript and Rust repositories are.</EmptyState>;
  }
  const start = (prompt: string): unknown =>
    attempt(async () => {
      const started = await api.call("POST /api/sessions", { body: { repoPath: repo, prompt } });
      navigate("held" in started ? "/" : sessionPath(started));
    });
  const checks = data.checks.toSorted((a, b) => Number(a.present) - Number(b.present));
  return (
    <Section title={`Score: ${data.score} of 100`} note={`${checks.filter((it) => !it.present).length} missing`}>
      <Items>
        {checks.map(({ id, label, present, evidence, prompt }) => (
          <Item key={id} title={label} note={present ? evidence.join(", ") : `${prompt.split(". ")[0]}.`}>
            {present ? (
              "In place"
            ) : (
              <Button disabled={busy} aria-label={`Start a task: ${label}`} onClick={() => start(prompt)}>
                Start a task
              </Button>
            )}
          </Item>
        ))}
      </Items>
    </Section>
  );
}

import type { ReactNode } from "react";
import { useParams } from "wouter";
import { useEntryAt } from "../data/live";
import { Resolve } from "../herd/resolve";
import { Page } from "../ui/layout";

export function SessionView(): ReactNode {
  const { desig } = useParams<{ desig: string; tab?: string }>();
  const entry = useEntryAt(desig);
  return <Page title={entry?.session.name ?? desig}>{entry && <Resolve session={entry.session} inSession />}</Page>;
}

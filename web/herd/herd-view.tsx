import type { ReactNode } from "react";
import { Link } from "wouter";
import { sessionPath } from "../data/format";
import { useHerd } from "../data/live";
import { Page } from "../ui/layout";
import { Resolve } from "./resolve";

export function HerdView(): ReactNode {
  return (
    <Page title="Herd">
      {useHerd().map((session) => (
        <div key={session.id}>
          <Link href={sessionPath(session)}>{session.name}</Link>
          <Resolve session={session} />
        </div>
      ))}
    </Page>
  );
}

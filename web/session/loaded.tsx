import type { ReactNode } from "react";
import type { Resource } from "../data/use-api";
import { Button } from "../ui/button";
import { EmptyState, Notice } from "../ui/layout";

/** Draws a resource once it is there, or says why it is not, or why it is out of date. */
export function Loaded<T>({ resource, children }: { resource: Resource<T>; children(data: T): ReactNode }): ReactNode {
  const { data, error, reload } = resource;
  if (data === undefined) {
    return (
      error && (
        <EmptyState title="This cannot be shown" action={<Button onClick={reload}>Try again</Button>}>
          {error.message}
        </EmptyState>
      )
    );
  }
  return (
    <>
      {error && <Notice tone="danger">This may be out of date. {error.message}</Notice>}
      {children(data)}
    </>
  );
}

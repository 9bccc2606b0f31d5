import { Component, type ReactNode } from "react";
import { errorMessage } from "../../src/base/errors";
import { Button } from "../ui/button";
import { EmptyState } from "../ui/layout";

/** Keeps the frame standing when a view throws, or when its code is gone after an update of the server. */
export class CrashBoundary extends Component<{ children: ReactNode }, { message?: string }> {
  override state: { message?: string } = {};

  static getDerivedStateFromError(error: unknown): { message: string } {
    return { message: errorMessage(error) };
  }

  override render(): ReactNode {
    if (this.state.message === undefined) return this.props.children;
    return (
      <EmptyState
        title="This view could not be shown"
        action={<Button onClick={() => location.reload()}>Reload</Button>}
      >
        Your agents and drafts are not affected. The cause: {this.state.message}
      </EmptyState>
    );
  }
}

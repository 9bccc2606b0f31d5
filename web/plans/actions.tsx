import type { ReactNode } from "react";
import { api } from "../data/api";
import { Button } from "../ui/button";
import { confirm } from "../ui/dialog";
import { toast, useAttempt } from "../ui/toast";

const ACTIONS = {
  Go: (id) => api.call("POST /api/sessions/:id/go", { params: { id } }),
  async "Go anyway"(id) {
    const text = "The agent starts on the code without the reviewer's approval.";
    if (!(await confirm({ title: "Release this plan?", text, action: "Release" }))) return;
    await api.call("POST /api/sessions/:id/go", { params: { id }, query: { force: true } });
  },
  async "Review now"(id) {
    const { status } = await api.call("POST /api/sessions/:id/review-plan", { params: { id } });
    if (status === "plan-unavailable") toast("There is no plan to review yet.");
  },
  Resume: (id) => api.call("POST /api/sessions/:id/plan-gate/resume", { params: { id } }),
  Dismiss: (id) => api.call("POST /api/sessions/:id/plan-gate/dismiss", { params: { id } }),
  "Approve steps": (id) => api.call("POST /api/sessions/:id/queue/approve", { params: { id } }),
} satisfies Record<string, (id: string) => Promise<unknown>>;

export function GateButton({ id, action }: { id: string; action: keyof typeof ACTIONS }): ReactNode {
  const [busy, attempt] = useAttempt();
  const run = (): Promise<unknown> => ACTIONS[action](id);
  return (
    <Button disabled={busy} data-choice onClick={(event) => event.detail <= 1 && attempt(run)}>
      {action}
    </Button>
  );
}

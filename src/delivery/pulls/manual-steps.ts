import type { Automation } from "../../herd/automation";
import { digest } from "../../pr/engine/memory";

const FENCE = /^\s*(`{3,}|~{3,})\s*(\S*)/;
const CHECKBOX = /^\s*[-*+]\s+\[[ xX]\]\s+(.+)/;
const TRAILER = /^\s*Manual-Step:\s*(.+)/i;
const POST_MERGE = /^POST-MERGE:\s*/i;

/** What a PR's body says that a person must do: checkboxes in a `shepherd:manual-steps` fence, and `Manual-Step:` lines. */
export function readManualSteps(body: string): Automation["manualSteps"] {
  const steps = new Map<string, Automation["manualSteps"][number]>();
  let fence: { mark: string; name: string } | null = null;
  for (const line of body.split(/\r\n?|\n/)) {
    const [, mark, name = ""] = FENCE.exec(line) ?? [];
    if (mark && !fence) fence = { mark, name };
    else if (mark && fence && !name && mark.startsWith(fence.mark)) fence = null;
    const pattern = fence ? (fence.name === "shepherd:manual-steps" ? CHECKBOX : null) : TRAILER;
    const written = pattern?.exec(line)?.[1] ?? "";
    const text = written.replace(POST_MERGE, "").replace(/\s+/g, " ").trim();
    if (!text) continue;
    const id = digest(text.toLowerCase());
    const known = steps.get(id);
    steps.set(id, { id, text: known?.text ?? text, postMerge: POST_MERGE.test(written) && (known?.postMerge ?? true) });
  }
  return [...steps.values()];
}

export function stepsOwed({ manualSteps, manualStepsAckedAt }: Automation): number {
  return manualStepsAckedAt === null ? manualSteps.filter(({ postMerge }) => !postMerge).length : 0;
}

/** The steps as the body has them now. An acknowledgement covers no step that came after it. */
export function withManualSteps(
  session: Automation,
  body: string,
): Pick<Automation, "manualSteps" | "manualStepsAckedAt"> {
  const manualSteps = readManualSteps(body);
  const isNew = manualSteps.some(
    ({ id, postMerge }) => !postMerge && !session.manualSteps.some((known) => known.id === id && !known.postMerge),
  );
  return { manualSteps, manualStepsAckedAt: isNew ? null : session.manualStepsAckedAt };
}

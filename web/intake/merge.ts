import { errorCode, errorMessage, type Fault } from "../../src/base/errors";
import { confirm } from "../ui/dialog";

/** Asks, merges, and asks once more if the merge is another person's. False when the operator declines. */
export async function confirmMerge(
  title: string,
  text: string,
  merge: (takeover?: unknown) => Promise<unknown>,
): Promise<boolean> {
  if (!(await confirm({ title, text, action: "Merge" }))) return false;
  try {
    await merge();
  } catch (error) {
    if (errorCode(error) !== "merge_confirm_required") throw error;
    if (!(await confirm({ title: "Take it over?", text: errorMessage(error), action: "Take over and merge" })))
      return false;
    const { gate, headSha, baseRefName } = (error as Fault).details;
    await merge({ headSha, baseRefName, ...(gate as object) });
  }
  return true;
}

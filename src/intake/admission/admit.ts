import type { Automation } from "../../herd/automation";
import type { Herd } from "../../herd/herd";
import { findStarted, startSession } from "../../herd/sessions/start";
import type { NewTask, Started } from "../../herd/wire";

interface AdmitOptions {
  /** The id of the session to be. Store it with your claim, and repeat the call after a crash: it starts once. */
  id: string;
  /** Such as `auto`, `issueNumber` and `epicParent`. */
  facts?: Partial<Automation>;
}

/** Starts or holds a task of the server's own. `force` in the request skips the usage hold. */
export type Admit = (request: NewTask, options: AdmitOptions) => Promise<Started>;

export function admitter(herd: Herd): Admit {
  return (request, { id, facts }) =>
    herd.serial.run(
      `admit ${id}`,
      async () =>
        (await findStarted(herd, id)) ?? startSession(herd, request, { id, parentId: null, mayLoosen: false }, facts),
    );
}

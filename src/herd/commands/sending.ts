// What `new` and `steer` share.
import { usage } from "../../base/cli/exit";
import { warn } from "../../base/cli/output";
import { errorCode, errorMessage, Fault } from "../../base/errors";
import type { Client } from "./lookup";

/** Long enough for a service manager to bring back a server that crashed. */
const RETRIES = 15;
const RETRY_MS = 1000;

/** Sends with an Idempotency-Key, and again with the same key if the connection breaks before the answer. */
export async function sendOnce<T>(send: (headers: Record<string, string>) => Promise<T>): Promise<T> {
  const headers = { "idempotency-key": crypto.randomUUID() };
  for (let retry = 0; ; retry++) {
    try {
      return await send(headers);
    } catch (error) {
      if (!(error instanceof Fault) || error.code !== "unreachable") throw error;
      if (retry === 0 && errorCode(error.cause) !== "ECONNRESET") throw error;
      if (retry === RETRIES) {
        throw new Fault(
          503,
          "unreachable",
          `${error.message} The request may have arrived: look before you repeat it.`,
        );
      }
      if (retry === 0) warn("the connection broke before the answer; asking again, which cannot double the request");
      await Bun.sleep(RETRY_MS);
    }
  }
}

export const IMAGE_FLAG = ["--image <file>", "attach an image or another file; can be repeated"] as const;

/** Stages local files on the server, and gives their paths there. */
export async function upload(api: Client, paths: string[] | undefined): Promise<string[] | undefined> {
  if (!paths) return undefined;
  const staged: string[] = [];
  for (const path of paths) {
    const bytes = await Bun.file(path)
      .bytes()
      .catch((error: unknown) => Promise.reject(usage(`Cannot attach ${path}: ${errorMessage(error)}`)));
    const form = new FormData();
    form.set("file", new File([bytes], path.slice(path.lastIndexOf("/") + 1)));
    staged.push((await api.call("POST /api/uploads", { form })).path);
  }
  return staged;
}

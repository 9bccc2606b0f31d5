import type { Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import type { z } from "zod";
import { errorMessage, Fault } from "../base/errors";
import type { Route } from "../base/routes";
import { validate } from "../base/validate";

const MIB = 2 ** 20;
/** A hook's payload can hold a whole file. */
const MAX_BODY_MIB = 16;
/** What anyone may send without a credential. */
const MAX_PUBLIC_BODY_MIB = 1;
const MAX_UPLOAD_MIB = 250;
/** An upload's multipart framing does not count against its limit. */
const FRAMING_BYTES = 64 * 1024;

/** Bun refuses more than this by itself, without a message, so it lies well above our own limits. */
export const MAX_REQUEST_BYTES: number = 4 * MAX_UPLOAD_MIB * MIB;

/** Throws when the body is too large. One of unknown length is read here, and `context.req.raw` is replaced. */
export async function limitBody(context: Context, scope?: Route["scope"]): Promise<void> {
  const isUpload = context.req.path === "/api/uploads";
  const mib = isUpload ? MAX_UPLOAD_MIB : scope === "public" ? MAX_PUBLIC_BODY_MIB : MAX_BODY_MIB;
  const onError = (): never => {
    throw new Fault(413, "too_large", `The request is larger than the limit of ${mib} MiB.`);
  };
  await bodyLimit({ maxSize: mib * MIB + (isUpload ? FRAMING_BYTES : 0), onError })(context, async () => {});
}

/** No body at all counts as `{}`, so that a route whose fields are all optional needs none. */
export async function readJsonBody(request: Request, schema: z.ZodType): Promise<unknown> {
  const text = await request.text();
  if (text === "") return validate(schema, {}, "The request");
  if (!/^application\/json\s*(;|$)/i.test(request.headers.get("content-type") ?? "")) {
    throw new Fault(415, "unsupported_media_type", "Send JSON, with the header Content-Type: application/json.");
  }
  return validate(schema, parseJson(text), "The request");
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    throw new Fault(400, "invalid_input", `The request is not valid JSON (${errorMessage(cause)}).`, { cause });
  }
}

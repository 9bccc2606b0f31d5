// A hub over HTTP: ours, or that of @korso/shepherd.
import { z } from "zod";
import { errorCode, errorMessage, Fault } from "../../base/errors";
import { isLoopback } from "../../base/loopback";
import { SLUG } from "../names";
import { type AgentOperations, type Operation, replies } from "../wire";

/** An agent waits for these calls, and must never wait long. */
const TIMEOUT_MS = 5000;
/** The longest wait that a hub grants, and a margin. */
const POLL_TIMEOUT_MS = 70_000;

const Workspaces = z.object({ workspaces: z.array(z.object({ slug: z.string() })) });

export interface RemoteHub extends AgentOperations {
  /** The slugs of the token's workspaces. */
  workspaces(): Promise<string[]>;
}

/** A refusal is a Fault with the hub's status and words; no answer is `unreachable` or `timeout`. */
export function remoteHub(url: string, token: string): RemoteHub {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  // Neither a redirect nor an HTTP_PROXY may carry the token elsewhere.
  const options = { redirect: "manual", proxy: isLoopback(new URL(url).hostname) ? false : undefined } as const;

  async function call<T>(path: string, schema: z.ZodType<T>, body?: unknown, abort?: AbortSignal): Promise<T> {
    const timeout = AbortSignal.timeout(path === "poll" ? POLL_TIMEOUT_MS : TIMEOUT_MS);
    const signal = abort ? AbortSignal.any([abort, timeout]) : timeout;
    let response: Response;
    let text: string;
    try {
      response = await fetch(`${url}/${path}`, {
        ...options,
        method: body ? "POST" : "GET",
        headers,
        body: JSON.stringify(body),
        signal,
      });
      text = await response.text();
    } catch (cause) {
      if (timeout.aborted) throw new Fault(504, "timeout", `the hub at ${url} did not answer in time`, { cause });
      const why = /refused/i.test(errorCode(cause) ?? "")
        ? "nothing listens there"
        : errorMessage(cause).split(". ")[0];
      throw new Fault(503, "unreachable", `the hub at ${url} is unreachable (${why})`, { cause });
    }
    const json = await new Response(text).json().catch(() => null);
    if (!response.ok) {
      const words = typeof json?.error === "string" ? json.error : response.statusText;
      throw new Fault(response.status, "refused", `the hub answered ${response.status}: ${words}`);
    }
    const parsed = schema.safeParse(json);
    if (parsed.success) return parsed.data;
    throw new Fault(422, "bad_reply", `the answer of ${url} to ${path} is not a hub's. Check HUB_URL`);
  }

  const operations = (Object.keys(replies) as Operation[]).map((name) => [
    name,
    (request: unknown, signal?: AbortSignal) => call<unknown>(name, replies[name], request, signal),
  ]);
  return {
    ...(Object.fromEntries(operations) as AgentOperations),
    workspaces: async () =>
      (await call("workspaces", Workspaces)).workspaces.map(({ slug }) => slug).filter((slug) => SLUG.test(slug)),
  };
}

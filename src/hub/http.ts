// The hub's routes. They keep the wire's own error shape, `{error}`, and so are not in the server's route table.
import { type Context, Hono } from "hono";
import { z } from "zod";
import { Fault, toFault } from "../base/errors";
import { log } from "../base/log";
import type { Caller } from "../base/routes";
import { validate } from "../base/validate";
import { type Access, findWorkspace, forbidden, listWorkspaces, membership } from "./access";
import { readBoard, readChat, say } from "./board";
import { boardStream } from "./board-stream";
import { NewMember, NewOwner, NewRole, NewToken, NewWorkspace, Say, type Workspace } from "./board-wire";
import type { Core } from "./core";
import { addMember, createWorkspace, deleteWorkspace, listMembers, removeMember, setStanding } from "./directory";
import { listTokens, mintToken, revokeToken } from "./tokens";
import { type AgentOperations, type Operation, requests, text } from "./wire";

/** Room for the largest change report that a client makes of paths of ordinary length. */
export const MAX_REQUEST_BYTES = 8 * 1024 * 1024;

type Routed = { Bindings: { identify?: () => Caller } };

interface Parts {
  core: Core;
  authenticate(request: Request, caller?: Caller): Promise<Access>;
  operations(access: Access): AgentOperations;
  closed: AbortSignal;
}

interface Call {
  access: Access;
  request: Request;
  param(name: string): string;
  body<Schema extends z.ZodType>(schema: Schema): Promise<z.output<Schema>>;
  workspace(): Promise<Workspace>;
  /** Checks the credential again, after a wait. */
  recheck(): Promise<Access>;
}

async function readBody<Schema extends z.ZodType>(request: Request, schema: Schema): Promise<z.output<Schema>> {
  const tooLarge = (): Fault => new Fault(413, "too_large", `The request is over ${MAX_REQUEST_BYTES} bytes.`);
  if (Number(request.headers.get("content-length")) > MAX_REQUEST_BYTES) throw tooLarge();
  const json = await request.text();
  if (json.length > MAX_REQUEST_BYTES) throw tooLarge();
  let value: unknown;
  try {
    value = json.trim() ? JSON.parse(json) : {};
  } catch (cause) {
    throw new Fault(400, "invalid_json", "The request's body is not JSON.", { cause });
  }
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, 10).map(({ code, path, message }) => ({ code, path, message }));
  const problems = issues.map(({ path, message }) => `${path.join(".") || "body"}: ${message}`);
  throw new Fault(400, "invalid_input", problems.join("; "), { details: { issues } });
}

function refusal(error: unknown): Response {
  const fault = toFault(error);
  if (fault.status === 500) log.warn("a call to the hub failed", error);
  const message = fault.status === 500 ? "The hub failed. Its log has the cause." : fault.message;
  return Response.json({ error: message, code: fault.code, ...fault.details }, { status: fault.status });
}

export function createHttp({ core, authenticate, operations, closed }: Parts): Hono<Routed> {
  const app = new Hono<Routed>({ getPath: (request) => new URL(request.url).pathname.replace(/^\/hub(?=\/)/, "") });
  const on = (method: string, paths: string[], handle: (call: Call) => Promise<object>): void =>
    void app.on(method, paths, async (context: Context<Routed>) => {
      const request = context.req.raw;
      const recheck = (): Promise<Access> => authenticate(request, context.env.identify?.());
      const access = await recheck();
      const result = await handle({
        access,
        request,
        recheck,
        param: (name) => validate(text(1, 256), context.req.param(name), name),
        body: (schema) => readBody(request, schema),
        workspace: () => findWorkspace(core, access, context.req.param("id")),
      });
      return result instanceof Response ? result : Response.json(result);
    });
  const inWorkspace = (path: string): string[] => [`/workspace${path}`, `/workspaces/:id${path}`];

  app.get("/health", () => Response.json({ status: "ok" }));

  for (const name of Object.keys(requests) as Operation[]) {
    on("POST", [`/${name}`], async ({ access, request, body, recheck }) => {
      const input = await body(requests[name]);
      if (name !== "poll") return operations(access)[name](input as never);
      const reply = await operations(access).poll(input as never, request.signal);
      if (access.reach?.join() !== (await recheck()).reach?.join())
        throw forbidden("This token's rights have changed.");
      return reply;
    });
  }

  on("GET", inWorkspace("/landscape"), async (call) => readBoard(core, (await call.workspace()).id));
  on("GET", inWorkspace("/events"), async ({ workspace, recheck, request }) => {
    const { id } = await workspace();
    const read = async () => readBoard(core, (await findWorkspace(core, await recheck(), id)).id);
    return boardStream(core, id, read, AbortSignal.any([request.signal, closed]));
  });
  on("GET", inWorkspace("/announcements"), async ({ workspace, request }) => {
    const given = new URL(request.url).searchParams.get("before") ?? undefined;
    const before = validate(z.coerce.number().int().optional(), given, "before");
    return { announcements: await readChat(core, (await workspace()).id, before) };
  });
  on("POST", inWorkspace("/announce"), async ({ access, workspace, body }) => {
    const { id } = await workspace();
    const from = membership(access, id)?.display_name ?? core.rules.adminLabel;
    return { ok: true, announcementIds: await say(core, id, from, await body(Say)) };
  });

  on("GET", ["/workspaces"], async ({ access }) => ({ workspaces: await listWorkspaces(core, access) }));
  on("GET", inWorkspace(""), (call) => call.workspace());
  on("POST", ["/workspaces"], async ({ access, body }) =>
    createWorkspace(core, access, (await body(NewWorkspace)).name),
  );
  on("DELETE", ["/workspaces/:id"], async (call) => {
    await deleteWorkspace(core, await call.workspace());
    return { deleted: true };
  });

  on("GET", inWorkspace("/members"), async (call) => ({ members: await listMembers(core, await call.workspace()) }));
  on("POST", inWorkspace("/members"), async (call) =>
    addMember(core, await call.workspace(), await call.body(NewMember)),
  );
  on("DELETE", inWorkspace("/members/:member"), async ({ access, workspace, param }) => ({
    removed: true,
    tokensRevoked: await removeMember(core, access, await workspace(), param("member")),
  }));
  on("POST", inWorkspace("/leave"), async ({ access, workspace }) => ({
    left: true,
    tokensRevoked: await removeMember(core, access, await workspace(), access.accountId ?? ""),
  }));
  on("PATCH", inWorkspace("/members/:member/role"), async ({ workspace, param, body }) => {
    const { role } = await body(NewRole);
    await setStanding(core, await workspace(), param("member"), role);
    return { ok: true, role };
  });
  on("POST", inWorkspace("/transfer-ownership"), async ({ workspace, body }) => {
    await setStanding(core, await workspace(), (await body(NewOwner)).accountId, "owner");
    return { ok: true };
  });

  for (const bound of [true, false]) {
    const paths = (path: string): string[] => (bound ? inWorkspace(path) : [path]);
    const within = async (call: Call): Promise<Workspace | null> => (bound ? call.workspace() : null);
    on("GET", paths("/tokens"), async (call) => ({ tokens: await listTokens(core, call.access, await within(call)) }));
    on("POST", paths("/tokens"), async (call) =>
      mintToken(core, call.access, await within(call), await call.body(NewToken)),
    );
    on("DELETE", paths("/tokens/:token"), async (call) => {
      await revokeToken(core, call.access, await within(call), call.param("token"));
      return { revoked: true };
    });
  }

  app.notFound(({ req }) =>
    refusal(new Fault(404, "unknown_route", `The hub has no route ${req.method} ${req.path}.`)),
  );
  app.onError(refusal);
  return app;
}

import { z } from "zod";
import type { Feature } from "../../base/feature";
import { route } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import type { Notifier } from "../../herd/notifications/notifier";
import { AgentText, Ok } from "../../herd/wire";
import { noEventStream } from "../tools/routes";
import type { Toolbox } from "../tools/toolbox";
import { Action, Chat } from "../wire";
import { Actions, ASSISTANT } from "./actions";
import { KEY_ID, TOOLS_PATH } from "./agent";
import { Desk } from "./desk";

const ok = { ok: true } as const;

function chatRoutes(herd: Herd, desk: Desk, actions: Actions) {
  return {
    "GET /api/assistant": route({
      summary: "The conversation with the Assistant, and its actions",
      scope: "full",
      response: Chat,
      async handle() {
        // Read first, so that a turn never shows as over without its last reply.
        const working = desk.isWorking;
        const messages = await desk.messages();
        return { working, messages, actions: await actions.list(messages[0]?.ts ?? herd.now()) };
      },
    }),
    "POST /api/assistant/messages": route({
      summary:
        "Tell the Assistant something. It is stored before this answers; an Idempotency-Key header makes a retry safe",
      scope: "full",
      body: z.strictObject({
        text: AgentText,
        desig: z.string().max(200).optional().describe("The session that the operator is looking at"),
      }),
      response: Ok,
      status: 202,
      async handle({ body: { text, desig }, request }) {
        const session = desig ? await herd.show(desig) : undefined;
        const viewing = session && `${session.desig} in ${session.repoPath}`;
        await desk.send({ id: request.headers.get("idempotency-key"), source: "operator", text, viewing });
        return ok;
      },
    }),
    "POST /api/assistant/interrupt": route({
      summary: "End the Assistant's turn, and drop the messages that wait for it",
      scope: "full",
      response: Ok,
      handle: () => desk.interrupt().then(() => ok),
    }),
    "DELETE /api/assistant": route({
      summary: "Start a new conversation with the Assistant. The log of its actions stays",
      scope: "full",
      response: Ok,
      handle: () => desk.reset().then(() => ok),
    }),
    "GET /api/assistant/actions": route({
      summary: "The log of the Assistant's newest actions, oldest first",
      scope: "full",
      response: z.array(Action),
      handle: () => actions.list(),
    }),
    "POST /api/assistant/actions/:id": route({
      summary: "Approve an action of the Assistant, which then runs, or deny it",
      scope: "full",
      body: z.strictObject({ approve: z.boolean() }),
      response: Ok,
      handle: ({ params, body }) => actions.decide(Number(params.id), body.approve).then(() => ok),
    }),
  };
}

export type ChatApi = ReturnType<typeof chatRoutes>;

export function createChat(herd: Herd, toolbox: Toolbox, notifier: Notifier): Feature<ChatApi> {
  const actions: Actions = new Actions(herd, toolbox, notifier, (text) => desk.send({ source: "shepherd", text }));
  const desk = new Desk(herd, () => actions.announce());

  /** The Assistant's key opens this and no route. */
  async function serveTools(request: Request): Promise<Response> {
    if (herd.keys.verify(request.headers.get("x-shepherd-ingress-key") ?? "") !== KEY_ID) {
      return Response.json({ error: "unauthorized" }, { status: 401 });
    }
    if (request.method !== "POST") return noEventStream();
    const message = await request
      .clone()
      .json()
      .catch(() => null);
    const response = await toolbox.serve(request, ASSISTANT, actions.tools());
    if (message?.method === "tools/list") {
      desk.agent.toolFetchedAt ??= herd.now();
      desk.agent.wake();
    }
    return response;
  }

  return {
    routes: chatRoutes(herd, desk, actions),
    mounts: { [TOOLS_PATH]: serveTools },
    async start() {
      await actions.start();
      await desk.start();
      return () => {
        actions.stop();
        return desk.stop();
      };
    },
  };
}

import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import {
  type CallToolRequest,
  CallToolRequestSchema,
  type JSONRPCMessage,
  ListToolsRequestSchema,
  type RequestId,
} from "@modelcontextprotocol/sdk/types.js";
import { errorCode, errorMessage, Fault, toFault } from "../../base/errors";
import { validate } from "../../base/validate";
import { version } from "../../base/version";
import { clientKind, installOnce } from "../hooks/install";
import { type ClientConfig, isOn } from "./config";
import { coordinate } from "./coordinate";
import { askAtFirstEdit } from "./first-run";
import type { Handover } from "./inbox";
import { DECLINED, PROCEDURE, UNANSWERED } from "./prose";
import { oneLine, renderMessages } from "./render-messages";
import { RepositoryLink } from "./repository-link";
import type { Session } from "./session";
import { describeTool, type InputOf, type ToolName, tools } from "./tools";
import { updateNotice } from "./update-notice";

const INSTRUCTIONS = { linked: PROCEDURE, unanswered: UNANSWERED, declined: DECLINED };

/** Settles the messages in a result only once the result has been written to the agent. */
class ConfirmingTransport extends StdioServerTransport {
  readonly handovers = new Map<RequestId, Handover>();

  override send(message: JSONRPCMessage): Promise<void> {
    return new Promise((resolve) => {
      process.stdout.write(`${JSON.stringify(message)}\n`, (error) => {
        if ("result" in message) this.settle(message.id, !error);
        resolve();
      });
    });
  }

  settle(id: RequestId, handed: boolean): void {
    this.handovers.get(id)?.settle(handed);
    this.handovers.delete(id);
  }
}

function failureText(name: ToolName, error: unknown): string {
  const cause = oneLine(errorMessage(error), 900).replace(/\.$/, "");
  const { status } = toFault(error);
  const isUnsure = name === "announce" && ["timeout", "unreachable"].includes(errorCode(error) ?? "");
  const outcome = isUnsure ? "The message may not have been sent" : `\`${name}\` failed`;
  const cure = status === 401 ? " The user should check the token." : "";
  return `${outcome}: ${cause}.${cure} You are proceeding uncoordinated for this call.`;
}

/** Serves an agent on stdio, and returns what takes it off the hub. */
export async function serveAgent(config: ClientConfig, warn: (message: string) => void): Promise<() => Promise<void>> {
  const link = new RepositoryLink(config, process.cwd(), warn);
  await link.refresh();
  if (!link.session) warn(`dormant. ${link.dormancy()}`);
  const capabilities = { tools: { listChanged: true } };
  const server = new Server(
    { name: "shepherd", version },
    { capabilities, instructions: INSTRUCTIONS[link.state.kind] },
  );
  const transport = new ConfirmingTransport();
  let hasNoticedVersion = false;

  // The id makes it one message for each agent, however often its server restarts.
  const queueProcedure = (): void =>
    link.session?.mailbox.receive([{ id: -link.session.seat.agentPid, notice: PROCEDURE }]);

  async function askHub(name: keyof typeof coordinate, session: Session, input: unknown): Promise<string> {
    try {
      const text = await coordinate[name](session, input as never);
      const notice = hasNoticedVersion ? "" : updateNotice(await session.join(), Date.now());
      hasNoticedVersion = true;
      return notice ? `${text}\n\n${notice}` : text;
    } catch (error) {
      return failureText(name, error);
    }
  }

  async function run(params: CallToolRequest["params"], id: RequestId, cancelled: AbortSignal): Promise<string> {
    const name = params.name as ToolName;
    if (!Object.hasOwn(tools, name)) throw new Fault(404, "unknown_tool", `There is no tool "${name}".`);
    const input = validate(tools[name].input, params.arguments ?? {}, name);
    await link.refresh();
    if (name === "unlink" || name === "decline") return link[name]();
    if (name === "link") {
      const earlier = link.session;
      const text = await link.link((input as InputOf<"link">).workspace);
      return link.session && !earlier ? `${text}\n\n${PROCEDURE}` : text;
    }
    const { session } = link;
    if (!session) return link.dormancy();
    const { _meta: meta } = params;
    if (typeof meta?.threadId === "string") session.mailbox.belongsTo(meta.threadId);
    const text = await askHub(name, session, input);
    // The result of a cancelled call is never sent.
    if (cancelled.aborted) return text;
    const mail = session.mailbox.take();
    transport.handovers.set(id, mail);
    cancelled.addEventListener("abort", () => transport.settle(id, false));
    const isListed = (name === "work" || name === "sync") && !mail.items.some((item) => "body" in item);
    return [text, isListed ? "ANNOUNCEMENTS\nnone" : "", renderMessages(mail, Date.now())].filter(Boolean).join("\n\n");
  }

  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: (link.state.kind === "declined" ? (["link"] as const) : (Object.keys(tools) as ToolName[])).map(
      describeTool,
    ),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { requestId, signal }) =>
    run(params, requestId, signal).then(
      (text) => ({ content: [{ type: "text", text }] }),
      (error: unknown) => ({ content: [{ type: "text", text: errorMessage(error) }], isError: true }),
    ),
  );
  server.oninitialized = () => {
    const kind = clientKind(server.getClientVersion()?.name ?? "");
    link.onChange = () => void server.sendToolListChanged().catch(() => undefined);
    // Only Claude Code is known to pass a server's instructions on to its model.
    if (kind !== "claude") queueProcedure();
    if (kind && !isOn(config.env.SHEPHERD_NO_AUTO_HOOKS)) {
      installOnce(kind).catch((error: unknown) => warn(`the hook was not installed: ${errorMessage(error)}`));
    }
    askAtFirstEdit(server, link, config.heartbeatMs).then(
      (isLinked) => isLinked && queueProcedure(),
      (error: unknown) => warn(`the question about linking got no answer: ${errorMessage(error)}`),
    );
  };
  await server.connect(transport);
  return async () => link.session?.stop();
}

/** In a session of the herd, which speaks for the agent itself. */
export async function serveNothing(): Promise<() => Promise<void>> {
  const server = new Server({ name: "shepherd", version }, { capabilities: { tools: {} } });
  server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [] }));
  await server.connect(new StdioServerTransport());
  return async () => undefined;
}

// `shepherd mcp`. The server's endpoint is stateless, so each line of stdin is one POST.
import type { Cli } from "../../base/cli/cli";
import { note, writeRaw } from "../../base/cli/output";
import type { AssistantApi } from "../feature";

const PARSE_ERROR = -32700;
const SERVER_ERROR = -32000;

interface Message {
  id?: string | number;
  method?: string;
  params?: { requestId?: string | number };
}

export async function serveStdio(cli: Cli): Promise<void> {
  const underWay = new Map<unknown, AbortController>();
  const answer = (message: object): void => writeRaw(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

  async function forward(message: Message): Promise<void> {
    const { id } = message;
    const call = new AbortController();
    underWay.set(id, call);
    try {
      // Anew each time, as a restarted server may have another port or local token.
      const { api } = await cli.connect<AssistantApi>("read");
      const headers = { accept: "application/json, text/event-stream" };
      answer(Object(await api.call("POST /api/mcp", { body: message as never, headers, signal: call.signal })));
    } catch (error) {
      if (call.signal.aborted) return;
      note(cli.explain(error));
      answer({ id, error: { code: SERVER_ERROR, message: cli.explain(error) } });
    } finally {
      underWay.delete(id);
    }
  }

  const calls = new Set<Promise<unknown>>();
  for await (const line of console) {
    if (!line.trim()) continue;
    let message: Message;
    try {
      message = Object(JSON.parse(line));
    } catch {
      answer({ id: null, error: { code: PARSE_ERROR, message: "That line is not JSON." } });
      continue;
    }
    if (message.method === "notifications/cancelled") underWay.get(message.params?.requestId)?.abort();
    if (message.id === undefined) continue;
    const call: Promise<unknown> = forward(message).then(() => calls.delete(call));
    calls.add(call);
  }
  await Promise.all(calls);
}

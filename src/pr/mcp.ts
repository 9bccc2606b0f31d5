import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import {
  CallToolRequestSchema,
  type CallToolResult,
  ErrorCode,
  ListToolsRequestSchema,
  McpError,
  type RequestId,
  type Tool,
} from "@modelcontextprotocol/sdk/types.js";
import { z } from "zod";
import { errorMessage } from "../base/errors";
import { version } from "../base/version";
import type { PrShepherdOptions } from "./api";
import { Calls, INPUTS, PartialApplyError, PrShepherdValidationError } from "./calls";
import { EXIT, failureExit } from "./exit";
import { operationText, patchesText } from "./output/effects";
import { toJson } from "./output/json";
import { renderText } from "./output/text";
import { flatten } from "./suggestions/build";

const WRITES = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: true };
const READS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: true };

interface ToolDefinition extends Pick<Tool, "description" | "annotations"> {
  input: z.ZodType;
  run(calls: Calls, input: unknown): Promise<{ text: string; json: object; delivered?: () => void }>;
}

const TOOLS: Record<string, ToolDefinition> = {
  iterate: {
    description:
      "Reads a pull request once and answers with its one next action (WAIT, MARK_READY, FIX_CODE, MERGE, CANCEL or ESCALATE) and numbered instructions. Give exactly one of pr, prs and stack. It never waits: call it again for the next tick.",
    annotations: WRITES,
    input: INPUTS.iterate,
    async run(calls, input) {
      const { result, delivered } = await calls.iterate(input);
      return { text: renderText(result), json: toJson(result), delivered };
    },
  },
  apply: {
    description:
      "Writes to a pull request, in order: review replies, resolves, minimizes and dismissals; viewed files; Shepherd Journal items.",
    annotations: WRITES,
    input: INPUTS.apply.required({ pr: true }),
    async run(calls, input) {
      const json = await calls.apply(input);
      return { text: json.operations.map(operationText).join("\n\n"), json };
    },
  },
  build_suggestion_patches: {
    description: "Turns review suggestions into ordered, checked patches with commit messages. It changes no file.",
    annotations: READS,
    input: INPUTS.patches.required({ pr: true }),
    async run(calls, input) {
      const json = await calls.patches(input);
      return { text: patchesText(json), json };
    },
  },
  build_suggestion_patch: {
    description: "Deprecated: use build_suggestion_patches.",
    annotations: READS,
    input: INPUTS.patch.required({ pr: true }),
    async run(calls, input) {
      const result = await calls.patch(input);
      return { text: patchesText(result), json: flatten(result) };
    },
  },
};

/** Not the SDK's McpServer, which answers bad input itself and without our `{code, message, details}`. */
class PrShepherdServer extends Server {
  private readonly undelivered = new Map<RequestId, () => void>();

  constructor(options: PrShepherdOptions) {
    super({ name: "pr-shepherd", version }, { capabilities: { tools: {} } });
    const calls = new Calls(options, true);
    this.setRequestHandler(ListToolsRequestSchema, () => ({
      tools: Object.entries(TOOLS).map(([name, { description, annotations, input }]) => {
        const inputSchema = z.toJSONSchema(input, { target: "draft-7" }) as Tool["inputSchema"];
        return { name, description, annotations, inputSchema };
      }),
    }));
    this.setRequestHandler(
      CallToolRequestSchema,
      async ({ params }, { requestId, signal }): Promise<CallToolResult> => {
        const tool = Object.hasOwn(TOOLS, params.name) ? TOOLS[params.name] : undefined;
        if (!tool) throw new McpError(ErrorCode.InvalidParams, `There is no tool "${params.name}".`);
        try {
          const { text, json, delivered } = await tool.run(calls, params.arguments ?? {});
          if (delivered && !signal.aborted) this.undelivered.set(requestId, delivered);
          return { content: [{ type: "text", text }], structuredContent: { ...json } };
        } catch (error) {
          return failure(error);
        }
      },
    );
  }

  /** Items count as seen once their answer is sent, which for a cancelled call is never. */
  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = async (message, options) => {
      await send(message, options);
      if (!("result" in message)) return;
      const delivered = this.undelivered.get(message.id);
      this.undelivered.delete(message.id);
      delivered?.();
    };
    return super.connect(transport);
  }
}

function failure(error: unknown): CallToolResult {
  const message = errorMessage(error);
  let [code, details]: [number, object] = [failureExit(error), {}];
  if (error instanceof PrShepherdValidationError) [code, details] = [EXIT.usage, { validation: true }];
  if (error instanceof PartialApplyError) {
    [code, details] = [failureExit(error.cause), { failedIndex: error.failedIndex, completed: error.completed }];
  }
  const text = `pr-shepherd error (${code}): ${message}`;
  return { isError: true, content: [{ type: "text", text }], structuredContent: { code, message, details } };
}

export function createPrShepherdMcpServer(options: PrShepherdOptions = {}): Server {
  return new PrShepherdServer(options);
}

export function runPrShepherdMcpStdio(options: PrShepherdOptions = {}): Promise<void> {
  return createPrShepherdMcpServer(options).connect(new StdioServerTransport());
}

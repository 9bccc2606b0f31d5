import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { CallToolRequestSchema, ErrorCode, ListToolsRequestSchema, McpError } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { z } from "zod";
import { toFault } from "../../base/errors";
import { validate } from "../../base/validate";
import { version } from "../../base/version";
import type { SessionTool } from "./tool";

/** Each server would otherwise build its own, for every request. */
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** Answers one stateless MCP request with `tools`. */
export async function serveMcp(request: Request, tools: SessionTool[]): Promise<Response> {
  const server = new Server({ name: "shepherd", version }, { capabilities: { tools: {} }, jsonSchemaValidator });
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: tools.map(({ name, description, input, readOnly = false }) => ({
      name,
      description,
      inputSchema: z.toJSONSchema(input, { io: "input" }) as { type: "object" },
      annotations: { readOnlyHint: readOnly },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
    const tool = tools.find((candidate) => candidate.name === params.name);
    if (!tool) throw new McpError(ErrorCode.InvalidParams, `This session has no tool "${params.name}".`);
    try {
      const result = await tool.run(validate(tool.input, params.arguments ?? {}, tool.name));
      return { content: [{ type: "text", text: typeof result === "string" ? result : JSON.stringify(result) }] };
    } catch (error) {
      // A result rather than a protocol error, so that the model can correct itself.
      return { isError: true, content: [{ type: "text", text: toFault(error).message }] };
    }
  });
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await server.connect(transport);
  try {
    return await transport.handleRequest(request);
  } finally {
    await server.close();
  }
}

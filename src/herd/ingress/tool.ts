import type { z } from "zod";

/** A tool on a session's MCP endpoint. A result that is not a string is given to the model as JSON. */
export interface SessionTool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  readOnly?: boolean;
  run(input: z.output<Input>): unknown;
}

export function sessionTool<Input extends z.ZodObject>(tool: SessionTool<Input>): SessionTool<Input> {
  return tool;
}

// The seven tools, as the model sees them.
import { z } from "zod";
import { AnnounceInput, DoneInput, WorkInput } from "../wire";

export const tools = {
  work: {
    description:
      "Claim an area before you write in it. Always granted; shows who else is there. Lasts while you are active.",
    input: z.object({
      intent: WorkInput.shape.intent.describe("What you will do, in a sentence"),
      pathGlobs: WorkInput.shape.pathGlobs.describe("Globs from the repository's root, such as src/auth/**"),
      ttlSeconds: WorkInput.shape.ttlSeconds.describe("How long it outlasts your last activity; an hour by default"),
    }),
  },
  done: { description: "Release a claim when you have finished with it.", input: DoneInput },
  announce: {
    description: "Send a message to all agents in this repository, or to one agent or person.",
    input: AnnounceInput.extend({
      target: AnnounceInput.shape.target.describe(
        "An agent's exact name, a member's, or \"admin\"; omit for all agents",
      ),
      targetAgentName: AnnounceInput.shape.targetAgentName.describe("Deprecated: use target"),
      toAdmin: AnnounceInput.shape.toAdmin.describe("Deprecated: use target"),
    }),
  },
  sync: {
    description: "Renew your claims, and get conflicts, changes in your area and messages.",
    input: z.object({}),
  },
  link: {
    description: "Turn Shepherd on for this repository, once the user has agreed. Writes a .shepherd file to commit.",
    input: z.object({ workspace: z.string().min(1).optional().describe("Needed only when there are several") }),
  },
  unlink: { description: "Turn Shepherd off for this repository, and remove its .shepherd file.", input: z.object({}) },
  decline: { description: "Record that the user does not want Shepherd in this repository.", input: z.object({}) },
};

export type ToolName = keyof typeof tools;
export type InputOf<Name extends ToolName> = z.infer<(typeof tools)[Name]["input"]>;

export function describeTool(name: ToolName): { name: string; description: string; inputSchema: { type: "object" } } {
  const { $schema: _, ...schema } = z.toJSONSchema(tools[name].input, {
    io: "input",
    // Checked on each call, but of no use to the model.
    override({ jsonSchema }) {
      delete jsonSchema.pattern;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return { name, description: tools[name].description, inputSchema: { ...schema, type: "object" } };
}

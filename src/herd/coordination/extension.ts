// What a session's agent sees of the hub and the radar.
import type { z } from "zod";
import { toFault } from "../../base/errors";
import { coordinate } from "../../hub/client/coordinate";
import { tools } from "../../hub/client/tools";
import type { Extension } from "../extension";
import { type SessionTool, sessionTool } from "../ingress/tool";
import type { LiveSession } from "../sessions/live";
import type { Member } from "./member";
import type { Members } from "./members";
import type { Radar } from "./radar/radar";

const INSTRUCTIONS = `Shepherd reports your changed paths to the other agents in this repository, and tells you of conflicts and messages. Before a larger change you may claim its area with \`work\`, and release it with \`done\`. \`announce\` writes to them.`;

export function coordinationExtension(members: Members, radar: Radar): Extension {
  function hubTools(session: LiveSession): SessionTool[] {
    const tool = <Input extends z.ZodObject>(
      name: keyof typeof coordinate,
      input: Input,
      call: (member: Member, input: z.output<Input>) => Promise<string>,
    ): SessionTool<Input> =>
      sessionTool({
        name,
        description: tools[name].description,
        input,
        async run(given) {
          const member = await members.of(session);
          const text = await call(member, given).catch((error: unknown) => {
            const fault = toFault(error);
            if (fault.status === 400) throw fault;
            return `Proceeding uncoordinated: ${fault.message}.`;
          });
          return [text, member.takeMail()].filter(Boolean).join("\n\n");
        },
      });
    return [
      tool("work", tools.work.input, coordinate.work),
      tool("done", tools.done.input, coordinate.done),
      tool("announce", tools.announce.input.pick({ body: true, target: true }), coordinate.announce),
      tool("sync", tools.sync.input, coordinate.sync),
    ];
  }

  return {
    instructions: () => INSTRUCTIONS,
    tools: hubTools,
    async hookContext(session, event) {
      const conflicts = await radar.conflicts.takeNews(session.id, (id) => members.find(id)?.name);
      const member = members.find(session.id);
      member?.noteActivity();
      const edits = event.kind === "tool-start" ? (event.tool?.files ?? []) : [];
      return [conflicts, member?.warnOf(edits), member?.takeMail()].filter(Boolean).join("\n\n");
    },
  };
}

// Any other CLI as an agent, from its table in agents.toml.
import { join } from "node:path";
import { z } from "zod";
import { Fault } from "../../base/errors";
import { writePrivateFile } from "../../base/files";
import { parseEndpoint } from "../../sandbox/hosts";
import type { Screen } from "../../terminal/types";
import { ENTER, isSteer, messageText, paste, plainText } from "../keys";
import { agentEnv, checkArgument, findProgram, pickVariables, requireProgram, unknownChoice } from "../program";
import type { AgentProvider, Launch, LaunchSpec } from "../provider";
import { readDeclaredScreen } from "./screen";

const INTERRUPT_KEYS = { escape: "\x1b", "ctrl-c": "\x03" };

const word = z.string().min(1);
const commandLine = z.array(word, 'write it as a list, such as ["my-agent", "--flag"]').min(1);

export const declarationSchema = z
  .strictObject({
    label: word.optional(),
    command: commandLine,
    resume: commandLine.optional(),
    prompt: z.enum(["argument", "file", "typed"]).default("typed"),
    prompt_flag: word.optional(),
    model_flag: word.optional(),
    models: z.array(word).default([]),
    sandbox_env: z.array(word).default([]),
    sandbox_hosts: z.array(word.refine(parseEndpoint, "must be a host or host:port")).default([]),
    interrupt: z.enum(["escape", "ctrl-c"]).default("escape"),
  })
  .refine((agent) => !(agent.prompt_flag && agent.prompt === "typed"), {
    path: ["prompt_flag"],
    message: 'needs prompt = "argument" or "file"',
  })
  .refine((agent) => agent.model_flag || agent.models.length === 0, { path: ["models"], message: "needs model_flag" });

type Declaration = z.infer<typeof declarationSchema>;

export function declaredProvider(id: string, agent: Declaration): AgentProvider {
  const [name = ""] = agent.command;
  return {
    id,
    label: agent.label ?? id,
    find: (env) => findProgram(name, env),
    catalog: async () => ({
      models: agent.models.map((model) => ({ id: model, label: model, efforts: [] })),
      efforts: [],
    }),
    async check({ model, effort }, env) {
      requireProgram(name, env);
      const known = agent.models.length > 0 ? agent.models.includes(model ?? "") : !model?.startsWith("-");
      if (model && !(agent.model_flag && known)) throw unknownChoice("model", model, id, agent.models);
      if (effort) throw unknownChoice("effort", effort, id, []);
    },
    launch: async (spec) => launch(id, agent, spec),
    guardsTools: false,
    homeVariable: null,
    confine: (_home, env) => ({
      env: pickVariables(env, (variable) => agent.sandbox_env.includes(variable)),
      files: {},
      readOnly: [],
      alias: null,
      login: null,
      endpoints: [],
      hosts: agent.sandbox_hosts,
      probe: null,
    }),
    commands: async () => [],
    readHook: () => null,
    contextReply: () => null,
    readScreen: readDeclaredScreen,
    steerKeys: (text, { asCommand, screen }) => submit(asCommand ? plainText(text) : messageText(text), screen),
    answerKeys: (text, screen) => submit(plainText(text), screen),
    clearKeys: () => "\x15",
    interruptKeys: INTERRUPT_KEYS[agent.interrupt],
    isSteer,
    transcripts: null,
  };
}

/** Without bracketed paste, each line would be a message of its own, and could be a command. */
function submit(text: string, screen: Screen): string {
  return (screen.bracketedPaste ? paste(text) : text.replace(/[\n\t]+/g, " ")) + ENTER;
}

function launch(id: string, agent: Declaration, spec: LaunchSpec): Launch {
  const command = spec.resume ? agent.resume : agent.command;
  if (!command) {
    const message = `${id} has no \`resume\` in agents.toml. Add one, or use \`shepherd relaunch\` to start anew.`;
    throw new Fault(409, "cannot_resume", message);
  }
  const conversationId = spec.resume?.id ?? crypto.randomUUID();
  const [name = "", ...args] = command.map((part) => part.replaceAll("{id}", conversationId));
  const program = requireProgram(name, spec.env);
  const argv = [program, ...args];
  if (spec.model && agent.model_flag) argv.push(agent.model_flag, spec.model);
  const prompt = agent.prompt === "typed" ? null : spec.prompt;
  if (prompt) argv.push(...(agent.prompt_flag ? [agent.prompt_flag] : []), promptArgument(id, agent, prompt, spec.dir));
  return { argv, env: agentEnv(program, spec.env), conversationId, tookPrompt: Boolean(prompt) };
}

function promptArgument(id: string, agent: Declaration, prompt: string, dir: string): string {
  const text = messageText(prompt);
  if (agent.prompt === "file") {
    writePrivateFile(join(dir, "prompt.md"), text);
    return join(dir, "prompt.md");
  }
  // The space keeps it from being read as a flag; not every CLI knows `--`.
  const argument = text.startsWith("-") ? ` ${text}` : text;
  return checkArgument(argument, "The prompt", `Shorten it, or give ${id} prompt = "file" in agents.toml.`);
}

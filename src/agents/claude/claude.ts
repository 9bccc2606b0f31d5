import { commandList } from "../commands";
import { contextReply, readHook } from "../hooks";
import {
  answerText,
  clearKeys,
  ESCAPE,
  hideFencedMentions,
  hideImages,
  hideMentions,
  isSteer,
  steerKeys,
} from "../keys";
import { type Env, findProgram, requireProgram, unknownChoice } from "../program";
import type { AgentProvider } from "../provider";
import { readerOf } from "../transcripts";
import { confineClaude } from "./confine";
import { forgetFolder, locateConversation, ownCommands, settingsEnv } from "./home";
import { launchClaude } from "./launch";
import { readClaudeScreen } from "./screen";
import { readStatus } from "./status-line";
import { claudeFormat } from "./transcript";

const EFFORTS = ["low", "medium", "high", "xhigh", "max"];
const MODELS = { fable: "Fable", opus: "Opus", sonnet: "Sonnet", haiku: "Haiku", opusplan: "Opus plans, Sonnet works" };
const MODEL_NAME = new RegExp(`^(?:${Object.keys(MODELS).join("|")}|default|best|claude-[\\w.@-]+)(?:\\[1m\\])?$`);
/** With any of these, the models are whatever the endpoint calls them. */
const CUSTOM_ENDPOINT = [
  "ANTHROPIC_BASE_URL",
  "CLAUDE_CODE_USE_BEDROCK",
  "CLAUDE_CODE_USE_VERTEX",
  "CLAUDE_CODE_USE_FOUNDRY",
];

const BUILT_IN_COMMANDS = {
  clear: "Start a new conversation",
  "code-review": "Review the current changes",
  compact: "Summarize the conversation to free context",
  context: "Show what fills the context",
  effort: "Set the effort",
  init: "Write a CLAUDE.md for the repository",
  model: "Choose the model",
  "security-review": "Review the branch for security problems",
};

function takesModel(model: string, env: Env): boolean {
  if (MODEL_NAME.test(model)) return true;
  const effective = { ...env, ...settingsEnv(env) };
  return /^\w\S*$/.test(model) && CUSTOM_ENDPOINT.some((name) => effective[name]);
}

export const claude: AgentProvider = {
  id: "claude",
  label: "Claude Code",
  find: (env) => findProgram("claude", env),
  catalog: async () => ({
    models: Object.entries(MODELS).map(([id, label]) => ({ id, label, efforts: EFFORTS })),
    efforts: EFFORTS,
  }),
  async check({ model, effort }, env) {
    requireProgram("claude", env);
    if (model && !takesModel(model, env)) {
      throw unknownChoice("model", model, "claude", [...Object.keys(MODELS), "a full name that starts with claude-"]);
    }
    if (effort && !EFFORTS.includes(effort)) throw unknownChoice("effort", effort, "claude", EFFORTS);
  },
  launch: launchClaude,
  forgetFolder,
  guardsTools: true,
  takesApiKey: true,
  homeVariable: "CLAUDE_CONFIG_DIR",
  confine: confineClaude,
  commands: async (cwd, env) => commandList([...Object.entries(BUILT_IN_COMMANDS), ...(await ownCommands(cwd, env))]),
  readHook,
  contextReply,
  readScreen: readClaudeScreen,
  steerKeys: (text, options) =>
    steerKeys(hideImages(options.attaches ? hideFencedMentions(text) : hideMentions(text)), options),
  answerKeys: (text) => answerText(hideImages(text)),
  clearKeys,
  interruptKeys: ESCAPE,
  isSteer,
  // The status line does not tell of a refusal, which the transcript has until the next answer.
  readUsage: async (dir, transcript) => transcript?.usage ?? readStatus(dir),
  transcripts: { ...readerOf(claudeFormat), locate: locateConversation },
};

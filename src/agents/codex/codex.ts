import { commandList } from "../commands";
import { contextReply, readHook } from "../hooks";
import { attachedImages, clearKeys, ESCAPE, isSteer, steerKeys } from "../keys";
import { findProgram } from "../program";
import type { AgentProvider } from "../provider";
import { readerOf } from "../transcripts";
import { checkCodex, codexCatalog } from "./catalog";
import { confineCodex } from "./confine";
import { locateConversation } from "./home";
import { launchCodex } from "./launch";
import { codexAnswerKeys, readCodexScreen } from "./screen";
import { codexFormat } from "./transcript";

/** A user of codex cannot add any: their skills are called with `$name`, in ordinary text. */
const BUILT_IN_COMMANDS = {
  compact: "Summarize the conversation to free context",
  diff: "Show the changes",
  init: "Write an AGENTS.md for the repository",
  model: "Choose the model and effort",
  new: "Start a new conversation",
  plan: "Switch to Plan mode",
  review: "Review the current changes",
  status: "Show the settings and token use",
};

export const codex: AgentProvider = {
  id: "codex",
  label: "Codex",
  find: (env) => findProgram("codex", env),
  catalog: codexCatalog,
  check: checkCodex,
  launch: launchCodex,
  guardsTools: false,
  homeVariable: "CODEX_HOME",
  confine: confineCodex,
  commands: async () => commandList(Object.entries(BUILT_IN_COMMANDS)),
  readHook,
  contextReply,
  readScreen: readCodexScreen,
  steerKeys: (text, options) => steerKeys(text, options, attachedImages(text)),
  answerKeys: codexAnswerKeys,
  clearKeys,
  interruptKeys: ESCAPE,
  isSteer,
  readUsage: async (_dir, transcript) => transcript?.usage ?? null,
  transcripts: { ...readerOf(codexFormat), locate: locateConversation },
};

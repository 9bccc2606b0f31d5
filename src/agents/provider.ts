// The seam between Shepherd and an agent CLI. Nothing outside this folder knows which CLI it is talking to.
import type { Screen } from "../terminal/types";

export type RoleTools = "none" | "read" | "edit";

export interface LaunchSpec {
  /** A private folder of the session, for the files that the launch needs. */
  dir: string;
  cwd: string;
  /** The main checkout. Starting a task there is the user's decision to trust it. */
  repoPath: string;
  /** The environment that the agent gets, and in which it is looked up. */
  env: Record<string, string>;
  model: string | null;
  effort: string | null;
  /** Continue this conversation instead of starting one. */
  resume: Conversation | null;
  /** The task. Only a provider that cannot be typed to takes it here; see `Launch.tookPrompt`. */
  prompt: string | null;
  /** Added to the system prompt. */
  instructions: string;
  /** Otherwise the user's own permission mode applies. */
  bypassPermissions: boolean;
  /**
   * For a job, on a built-in provider: only these tools and Shepherd's own, with all else denied unasked, and no hook,
   * MCP server or permission of the user or of the folder.
   */
  role?: RoleTools;
  /** Shepherd's sandbox holds the role to its tools' rights. The CLI's own sandbox cannot start in there. */
  roleIsConfined?: boolean;
  /** Where hooks are POSTed, and Shepherd's MCP endpoint. Null leaves either out. */
  hooksUrl: string | null;
  mcpUrl: string | null;
  /** A 0600 file with the one `Name: value` header that both need. */
  headerFile: string;
  /** A local command that is asked before each use of the shell tool, if `guardsTools`. Its output is the hook's reply. */
  toolGuard?: string[];
  /** Used in place of the user's login, by a provider that has `takesApiKey`. */
  apiKey?: string;
  /** In a sandbox: leaves out the CLI's bundled skills, and the user's own skills and plugins. */
  trimsContext?: boolean;
  /** Folders of skills (each with a SKILL.md) to offer for this launch alone. */
  skillDirs: string[];
  tui: { fullscreen: boolean; disableMouse: boolean };
}

export interface Launch {
  argv: string[];
  /** The whole environment. */
  env: Record<string, string>;
  /** Null when the CLI chooses its own. */
  conversationId: string | null;
  /** True when `argv` carries the prompt; otherwise it goes through the steer outbox. */
  tookPrompt: boolean;
}

export interface Conversation {
  id: string;
  transcriptPath: string | null;
}

export interface HookEvent {
  /** The CLI's own name for the event, for the reply. */
  name: string;
  kind: "start" | "prompt" | "tool-start" | "tool-end" | "stop" | "subagent-start" | "subagent-stop" | "end" | "other";
  conversation: Conversation;
  /** For `prompt`: the text as the agent took it. */
  prompt?: string;
  /** For `tool-start` and `tool-end`. `summary` is one short line, such as the command or the file. */
  tool?: { name: string; summary: string; edits: boolean /** Those that it edits. */; files?: string[] };
  subagent?: { id: string; type: string };
  /** The whole of a command that needs a person's leave. */
  askedCommand?: string;
  /** A menu opens as soon as this hook is answered, or is opening now. */
  menuAhead: boolean;
}

/** Agents ignore keys for about a fifth of a second after a menu opens. Wait this long before answering one. */
export const MENU_SETTLE_MS = 500;

export interface MenuOption {
  label: string;
  /** The keys that choose it, from where the selection now stands. */
  send: string;
}

export type ScreenReading =
  /**
   * The agent takes text. `draft` is what already stands in its composer; `queued`, that it holds a message unread;
   * `continues`, that it will carry on by itself when its usage limit resets.
   */
  | { kind: "composer"; draft: string; queued?: true; continues?: true }
  | {
      kind: "menu";
      shape: "menu" | "yes-no" | "awaiting-input";
      title: string;
      /** The screen has only part of the menu's text. `title` marks the gap. */
      cut?: true;
      /** It asks leave for a shell command, and shows none of it. */
      withheld?: true;
      options: MenuOption[];
      /** Whether `answerKeys` can answer it with free text. */
      takesText: boolean;
      /** For the folder-trust dialog alone: the option that trusts the repository. */
      trust?: MenuOption;
      /** A login link that only a person can complete. */
      authUrl?: string;
    }
  /** Starting, redrawing, or something that we do not know. Nothing may be typed. */
  | { kind: "unknown" };

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Failure {
  reason: "usage_limit" | "error";
  message: string;
  resetAt: number | null;
}

export interface UsageWindow {
  pct: number;
  resetAt: number;
}

/** How much of the subscription is used, as the provider last told one agent. */
export interface UsageReport {
  at: number;
  session5h: UsageWindow | null;
  week: UsageWindow | null;
}

export interface Message {
  role: "user" | "assistant";
  text: string;
  ts: number;
}

/** All that is needed of a transcript so far. It is JSON, and is stored so that no byte is read twice. */
export interface TranscriptSummary {
  /** How many bytes it covers. */
  offset: number;
  tokens: Tokens;
  /** The question tool's unanswered question, or the last message when it ended the turn on one. */
  question: { text: string; options: string[] } | null;
  /** What ended the last turn, if it failed. */
  failure: Failure | null;
  /** The start of the last assistant message. */
  lastMessage: string | null;
  /** For a CLI that writes its usage windows there. */
  usage?: UsageReport | null;
  /** The last message that the agent queued, while it has not read it. */
  unread?: string | null;
  /** Whatever else the provider needs in order to go on. */
  carry?: Record<string, string | number>;
}

export interface Transcripts {
  /** Reads what was appended since `before`, without blocking the event loop. A missing file adds nothing. */
  follow(path: string, before: TranscriptSummary | null): Promise<TranscriptSummary>;
  /** The newest `limit` messages, oldest first, read from the end. Null when the file is missing. */
  messages(path: string, options: { limit: number; includeUser: boolean }): Promise<Message[] | null>;
  /** Whether the agent took or queued the steer `text` at or after byte `offset`. */
  tookSteer(path: string, offset: number, text: string): Promise<boolean>;
  /** The conversation that a launch is in now, found without hooks, which are lost while the server is down. */
  locate(launch: {
    pid: number;
    cwd: string;
    env: Record<string, string>;
    startedAt: number;
    known: Conversation | null;
    /** The launch's `dir`. With it the conversation is also found once the process is gone. */
    dir?: string;
  }): Promise<Conversation | null>;
}

export interface Catalog {
  models: { id: string; label: string; efforts: string[] }[];
  efforts: string[];
}

export interface SlashCommand {
  /** With its slash. */
  name: string;
  description: string;
}

/** What an agent needs of the user's account in order to run in a sandbox, with a home of its own. */
export interface PrivateHome {
  /** Its settings and its key. Nothing else that may be secret gets in. */
  env: Record<string, string>;
  /** By name: the user's settings, less the credentials of other services. Written anew at each launch. */
  files: Record<string, string>;
  /** The user's skills, commands and the like. The home links to those that exist. */
  readOnly: string[];
  /** The home's usual name below HOME, by which the user's settings may refer to it. */
  alias: string | null;
  /** The user's JSON file that holds the login, and the keys of it that do. */
  login: { original: string; keys: string[] } | null;
  /** The URLs of the model endpoints that the user has configured. */
  endpoints: string[];
  /** The vendor's hosts that it cannot do without. */
  hosts: string[];
  /** Arguments with which the program starts and ends at once; null if none are known. */
  probe: string[] | null;
}

export interface AgentProvider {
  id: string;
  label: string;
  /** The program's path, or null when `env` has none. */
  find(env: Record<string, string>): string | null;
  catalog(env: Record<string, string>): Promise<Catalog>;
  /** Throws a Fault that names the cause and the cure for a missing program, or an unknown model or effort. */
  check(choice: { model: string | null; effort: string | null }, env: Record<string, string>): Promise<void>;
  /** Throws a Fault (`conversation_gone`, `cannot_resume`) rather than quietly start anew. */
  launch(spec: LaunchSpec): Promise<Launch>;
  /** Whether it can run on the server's Anthropic API key. */
  takesApiKey?: boolean;
  /** Removes what a launch noted of `folder` in the user's settings, just before that folder is deleted. */
  forgetFolder?(folder: string, env: Record<string, string>): Promise<void>;
  /** Whether `LaunchSpec.toolGuard` takes effect. */
  guardsTools: boolean;
  /** The variable that moves the CLI's own folder. */
  homeVariable: string | null;
  /** Reads the user's files and writes nothing. `home` is the folder that `homeVariable` will name. */
  confine(home: string, env: Record<string, string>, trimsContext?: boolean): PrivateHome;
  /** The built-in commands and the user's own, for `cwd`. */
  commands(cwd: string, env: Record<string, string>): Promise<SlashCommand[]>;

  /** Null for a payload that is not a hook of this CLI. */
  readHook(payload: unknown): HookEvent | null;
  /** The hook's JSON reply that adds `context` to the model's next request; null if this event cannot. */
  contextReply(event: HookEvent, context: string): Record<string, unknown> | null;

  readScreen(screen: Screen): ScreenReading;
  /** The one write that submits `text`. Unless `asCommand`, it never runs as a `!` or `/` command. */
  steerKeys(
    text: string,
    options: {
      asCommand: boolean;
      /** Whether a file that the text names may be attached. Only for the operator's own words. */
      attaches?: boolean;
      screen: Screen;
    },
  ): string;
  /** The keys that answer a menu with `takesText` in free text. */
  answerKeys(text: string, screen: Screen): string;
  /** The keys that empty a composer holding `draft`. */
  clearKeys(draft: string): string;
  interruptKeys: string;
  /** Whether `taken`, from a `prompt` hook, is the steer `text`. */
  isSteer(taken: string, text: string): boolean;

  /** Null is unknown. It may change when the transcript grows, and when the `statusFile` of the launch's `dir` does. */
  readUsage?(dir: string, transcript: TranscriptSummary | null): Promise<UsageReport | null>;

  /** Null for a CLI whose transcripts we cannot read. Its steers are only ever "sent". */
  transcripts: Transcripts | null;
}

// Which routes are operator tools. A route gives its tool the description, the arguments and the scope.
import { z } from "zod";
import { hideMentions } from "../../agents/keys";
import { Fault } from "../../base/errors";
import type { GitState } from "../../delivery/pulls/wire";
import type { Block, Session } from "../../herd/wire";
import type { Group } from "../settings";

export type Arguments = Record<string, unknown>;

export interface Row {
  /** Several routes are told apart by the argument `action`. */
  route: string | Record<string, string>;
  /** Every tool that writes has one. */
  group?: Group;
  /** In place of the route's summary. */
  description?: string;
  /** The argument for `:id`, where that is no session. */
  id?: string;
  /** The route's fields that are arguments; all of them unless given. */
  fields?: string[];
  /** Further fields that a token may send, and the Assistant may not. */
  withheld?: string[];
  /** By field, the argument's name where it differs. */
  names?: Record<string, string>;
  /** Settings that are arguments, for a route whose body is any setting. */
  settings?: string[];
  /** For fields that the caller leaves out. */
  defaults?: Arguments;
  /** Ties the Assistant's call to the state that it was made in. It is asked again on approval, and must agree. */
  pin?(input: Arguments, look: Look): Promise<Arguments>;
}

export interface Look {
  session(): Promise<Session>;
  /** The session's entry in a route's map by session id. */
  entry<T>(route: string): Promise<T | undefined>;
}

const session = (method: string, path = ""): string => `${method} /api/sessions/:id${path}`;

export const TOOLS: Record<string, Row> = {
  sessions_list: { route: "GET /api/sessions" },
  sessions_show: { route: session("GET") },
  herd_status: { route: "GET /api/holds" },
  herd_timeline: { route: "GET /api/timeline" },
  herd_search: { route: "GET /api/search" },
  herd_conflicts: { route: "GET /api/conflicts" },
  repos_list: { route: "GET /api/repos" },
  prs_list: { route: "GET /api/git" },
  session_messages: { route: session("GET", "/messages") },
  session_screen: { route: session("GET", "/screen") },
  session_diff: {
    route: session("GET", "/diff"),
    description: "The session's change since its fork point, with uncommitted and untracked files",
    fields: ["path", "patches"],
    defaults: { untracked: true, fetch: false },
  },
  session_plan: { route: session("GET", "/plan") },
  session_queue: { route: session("GET", "/queue") },
  session_pr: { route: session("GET", "/git") },
  repo_automation: { route: "GET /api/repo-config" },
  train_status: { route: "GET /api/automerge" },
  system_health: { route: "GET /api/diagnostics" },
  held_list: { route: "GET /api/held" },
  usage_limits: { route: "GET /api/usage/limits" },
  issues_list: { route: "GET /api/issues" },
  drain_status: { route: "GET /api/drain" },
  drain_queue: { route: "GET /api/drain/queue" },
  up_next: {
    route: "GET /api/up-next",
    description: "The issues to start next. While it is null, they are being read: ask again",
    fields: [],
  },
  epics_list: { route: "GET /api/epics" },
  epic_show: { route: "GET /api/epic" },
  schedules_list: { route: "GET /api/schedules" },
  machines_list: { route: "GET /api/machines" },
  learnings_list: { route: "GET /api/learnings" },

  session_start: {
    route: "POST /api/sessions",
    group: "start",
    description: "Start a task in a new worktree. A task that has to wait is held, and `wait` takes its id",
    fields: [
      "repoPath",
      "prompt",
      "baseBranch",
      "name",
      "agentProvider",
      "model",
      "effort",
      "research",
      "afterSession",
    ],
    withheld: ["sandboxProfile", "planGateEnabled", "autopilotEnabled", "force", "pr", "target", "requirements"],
    names: { repoPath: "repo" },
    // A prompt that starts with a slash would run as a command, and one with `@path` would attach that file.
    pin: async ({ prompt }) => ({ prompt: hideMentions(String(prompt)).replace(/^\//, " /") }),
  },
  up_next_start: {
    route: "POST /api/up-next/start",
    group: "start",
    description: "Start a task for each of these issues, as up_next lists them",
  },
  session_steer: {
    route: session("POST", "/reply"),
    group: "steer",
    description: "Send the agent a message. It is stored, and typed once the agent can take it",
    fields: ["text"],
  },
  plan_answer: { route: session("POST", "/answer-plan-questions"), group: "steer" },
  session_interrupt: { route: session("POST", "/interrupt"), group: "sessions" },
  session_resume: { route: session("POST", "/resume"), group: "sessions" },
  session_relaunch: { route: session("POST", "/relaunch"), group: "sessions" },
  session_archive: { route: session("DELETE"), group: "sessions", fields: [] },
  // The menu may be a permission prompt, so an answer counts as an approval.
  session_answer: {
    route: session("POST", "/answer"),
    group: "approve",
    async pin(_, look) {
      const block = await look.entry<Block>("GET /api/blocks");
      return block && block.shape !== "quota" ? { block: block.id, prompt: block.title } : {};
    },
  },
  plan_release: { route: session("POST", "/go"), group: "approve", fields: [], withheld: ["force"] },
  queue_approve: { route: session("POST", "/queue/approve"), group: "approve" },
  pr_open: { route: session("POST", "/git/pr"), group: "approve", fields: ["title", "body"], withheld: ["draft"] },
  pr_ready: { route: session("POST", "/ready"), group: "approve", defaults: { ready: true } },
  pr_merge: {
    route: session("POST", "/git/merge"),
    group: "approve",
    fields: ["method", "headSha"],
    async pin({ headSha }, look) {
      const pr = await look.entry<GitState>("GET /api/git");
      if (!pr) throw new Fault(409, "pr_not_found", `${(await look.session()).desig} has no pull request.`);
      return { pr: `#${pr.number}`, headSha: headSha ?? pr.headSha, base: pr.baseRefName };
    },
  },
  repo_automation_set: {
    route: "PUT /api/repo-config",
    group: "automation",
    description: "Change a repository's automation",
    settings: [
      "planGateEnabled",
      "buildQueueEnabled",
      "criticEnabled",
      "autoAddressEnabled",
      "autopilotEnabled",
      "autoMergeEnabled",
      "autoDrainEnabled",
      "maxAuto",
    ],
  },
  session_automation_set: {
    route: { autopilot: session("PUT", "/autopilot"), automerge: session("PUT", "/automerge") },
    group: "automation",
    description: "Turn a session's autopilot, or its place on the merge train, on or off; null follows the repository",
  },
  held_task: {
    route: { start: "POST /api/held/:id/spawn", discard: "DELETE /api/held/:id" },
    group: "automation",
    description: "Start a held task now, or discard it",
    id: "heldId",
    fields: [],
  },
  issue_create: { route: "POST /api/issues", group: "automation" },
  epic_approve_next: { route: "POST /api/epic/approve-next", group: "automation" },
  epic_run_set: { route: "PUT /api/epic", group: "automation" },
  herd_halt: { route: "POST /api/halt", group: "automation" },
  herd_retry: { route: "POST /api/retry", group: "automation", names: { ids: "desigs" } },
};

export const Desig = z.string().min(1).max(200).describe("The session's designation, such as TASK-07, or its id");

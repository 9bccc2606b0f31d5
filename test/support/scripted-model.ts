// A loopback stand-in for the model behind the real `claude` and `codex`.
//   POST …/messages, …/responses   the Anthropic Messages API and the OpenAI Responses API
//   GET /_requests                 the last 1000 requests; ?since=<seq> skips older ones, ?full=1 adds headers and bodies
//   CONNECT                        refused, so that as a proxy it keeps the CLIs off the network
// The script is the newest user message that has directives, one per line:
//   SAY: <text>                 assistant text (\n stands for a line break)
//   STREAM: <words> [ms]        that many filler words, one every <ms> (default 20)
//   SLEEP: <ms>                 pause before going on
//   HOLD: <name>                pause until the test calls `release(name)`
//   RUN: <shell>                call the CLI's shell tool
//   ASK: <question> [| a | b]   call the CLI's question tool (options default to Yes, No)
//   TOOL: <name> <json>         call any tool; codex also takes <namespace>.<name>, and a JSON string for `exec`
//   FAIL: <status> [times]      HTTP error instead of this reply; "limit" is the 429 of a spent subscription window
//   USAGE: <5h %> <weekly %> [s]  the rate-limit headers from now on, for all sessions; <s> until the 5-hour reset
// A tool call ends one reply; the script goes on when the CLI posts the result. The position is derived from the
// conversation, so sessions can share a server and resume. Without a script, or past its end, the reply is "Done.".
// `whenTold(words, script)` gives a script to each later message that has those words, such as a steer of Shepherd's.
// A role's job (critic, planner…) ignores directives in its prompt, which quotes the task. Each job takes the next
// reply that the test gave to `role(name, …replies)`, or waits for one: a result object, or a script that may have
//   RESULT: <json>              hand in the job's result
// There a SAY ends the turn, and what follows answers the runner's reminder.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json as readJson } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { anthropic } from "./model/anthropic";
import type { Emit, ModelApi, RequestBody, ToolCall, Turn } from "./model/api";
import { openai } from "./model/openai";

const DIRECTIVE = /^[ \t]*(SAY|STREAM|SLEEP|HOLD|RUN|ASK|TOOL|RESULT|FAIL|USAGE):[ \t]*(.*)$/gm;
const TOOL_STEPS = new Set(["RUN", "ASK", "TOOL", "RESULT"]);
const JOB_HEADING = /^Shepherd job (\S+), role (\S+)$/m;
const KEPT_REQUESTS = 1000;

type Step = { op: string; arg: string };

interface ModelRequest {
  seq: number;
  at: number;
  method: string;
  path: string;
  headers: IncomingHttpHeaders;
  body?: RequestBody;
  api?: ModelApi["name"];
  model?: string;
  tools?: string[];
  /** The end of the newest user text. */
  prompt?: string;
  /** Both CLIs send the prompt a second time, to get a title for the session. */
  forTitle?: boolean;
  /** For a job: its role, and its whole prompt. */
  role?: string;
  brief?: string;
  steps?: Step[];
  status?: number;
  aborted?: boolean;
}

const parseScript = (text: string) =>
  [...text.matchAll(DIRECTIVE)].map(([, op = "", arg = ""]) => ({ op, arg: arg.trim() }));

function sendJson(res: ServerResponse, status: number, value: unknown, headers = {}) {
  res.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(value));
}

/** The steps of the reply that is due. */
function dueSteps(turns: Turn[], ofJob?: string): Step[] {
  const start = ofJob ? -1 : turns.findLastIndex((turn) => !turn.fromModel && parseScript(turn.text).length > 0);
  const replies: Step[][] = [[]];
  for (const step of parseScript(ofJob ?? turns[start]?.text ?? "")) {
    replies.at(-1)?.push(step);
    if (TOOL_STEPS.has(step.op) || (ofJob && step.op === "SAY")) replies.push([]);
  }
  const given = turns.filter((turn, i) => i > start && turn.fromModel && !turns[i - 1]?.fromModel).length;
  return replies[given] ?? [];
}

function toolCall(api: ModelApi, tools: string[], { op, arg }: Step): ToolCall {
  if (op === "RUN") return api.shellCall(arg, tools);
  if (op === "RESULT") {
    const name = api === anthropic ? "mcp__shepherd__submit_result" : "mcp__shepherd.submit_result";
    return { name, input: JSON.parse(arg) };
  }
  if (op === "TOOL") {
    const [, name = "", json] = /^(\S*)\s*(.*)$/.exec(arg) ?? [];
    return { name, input: JSON.parse(json || "{}") };
  }
  const [question = "", ...labels] = arg.split("|").map((part) => part.trim());
  const options = (labels.length > 0 ? labels : ["Yes", "No"]).map((label) => ({
    label,
    description: `Pick ${label}`,
  }));
  return api.askCall({ question, header: "Question", options });
}

async function* filler(arg: string, signal: AbortSignal) {
  const [count = 0, pause = 20] = arg.split(/\s+/).map(Number);
  for (let i = 1; i <= count; i++) {
    yield `word${i}${i % 12 ? " " : "\n\n"}`;
    await sleep(pause, undefined, { signal });
  }
}

export async function startScriptedModel({ port = 0 } = {}) {
  const requests: ModelRequest[] = [];
  /** The hosts that a CLI asked to be connected to. */
  const refusedHosts: string[] = [];
  const refusalsByConversation = new Map<string, number>();
  const holds = new Map<string, PromiseWithResolvers<void>>();
  let seq = 0;
  let [shortPercent, weeklyPercent, resetSeconds] = [12, 34, 3600];

  function hold(name: string) {
    const held = holds.get(name) ?? Promise.withResolvers<void>();
    holds.set(name, held);
    return held;
  }

  const roles = new Map<string, { jobs: string[]; given: number; scripts: PromiseWithResolvers<string>[] }>();
  function roleOf(name: string) {
    const role = roles.get(name) ?? { jobs: [], given: 0, scripts: [] };
    roles.set(name, role);
    return { role, script: (index: number) => (role.scripts[index] ??= Promise.withResolvers<string>()) };
  }

  const cues = new Map<string, string>();

  /** Undefined for a conversation that is no job's. */
  function jobScript(turns: Turn[], entry: ModelRequest) {
    const brief = turns.find((turn) => !turn.fromModel && JOB_HEADING.test(turn.text))?.text;
    const [, id, name] = JOB_HEADING.exec(brief ?? "") ?? [];
    if (!id || !name) return undefined;
    Object.assign(entry, { role: name, brief });
    const { role, script } = roleOf(name);
    if (!role.jobs.includes(id)) role.jobs.push(id);
    return script(role.jobs.indexOf(id)).promise;
  }

  async function answer(api: ModelApi, body: RequestBody, entry: ModelRequest, res: ServerResponse) {
    const turns = api.turns(body).map((turn) => {
      const cued = turn.fromModel ? undefined : [...cues].find(([words]) => turn.text.includes(words));
      return cued ? { ...turn, text: `${turn.text}\n${cued[1]}` } : turn;
    });
    const tools = api.tools(body);
    const forTitle = Boolean((body.output_config ?? body.text)?.format?.schema?.properties?.title);
    const script = tools.length > 0 && !forTitle ? dueSteps(turns, await jobScript(turns, entry)) : [];
    const steps = forTitle ? [{ op: "SAY", arg: '{"title":"Scripted task"}' }] : script;
    const argsOf = (op: string) => steps.find((step) => step.op === op)?.arg.split(/\s+/);
    const prompt = turns.findLast((turn) => !turn.fromModel && turn.text)?.text.slice(-500);
    Object.assign(entry, { api: api.name, model: body.model, tools, prompt, forTitle, steps });
    [shortPercent = shortPercent, weeklyPercent = weeklyPercent, resetSeconds = resetSeconds] =
      argsOf("USAGE")?.map(Number) ?? [];

    const [failure, times = Infinity] = argsOf("FAIL") ?? [];
    if (failure) {
      // A spent window is not retried: the next request comes with a further prompt.
      const key = JSON.stringify(failure === "limit" ? [api.name, steps] : turns);
      const refusals = refusalsByConversation.get(key) ?? 0;
      if (refusals < Number(times)) {
        refusalsByConversation.set(key, refusals + 1);
        if (failure !== "limit") return sendJson(res, Number(failure), api.error(Number(failure)));
        return sendJson(res, 429, api.error(429, resetSeconds), api.usageHeaders(100, weeklyPercent, resetSeconds));
      }
    }

    const last = steps.at(-1);
    const call = last && TOOL_STEPS.has(last.op) && toolCall(api, tools, last);
    const gone = new AbortController();
    res.on("close", () => gone.abort());
    const usageHeaders = api.usageHeaders(shortPercent, weeklyPercent, resetSeconds);
    if (body.stream) res.writeHead(200, { "content-type": "text/event-stream", ...usageHeaders });
    const emit: Emit = (type, data) =>
      body.stream && res.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`);
    const writer = api.writer(emit, body.model);
    for (const { op, arg } of steps) {
      if (op === "SLEEP") await sleep(Number(arg), undefined, { signal: gone.signal });
      if (op === "HOLD") await hold(arg).promise;
      if (op === "SAY") await writer.text([arg.replaceAll("\\n", "\n")]);
      if (op === "STREAM") await writer.text(filler(arg, gone.signal));
    }
    if (call) writer.tool(call);
    else if (!argsOf("SAY") && !argsOf("STREAM")) await writer.text(["Done."]);
    const whole = writer.end();
    if (body.stream) res.end();
    else sendJson(res, 200, whole, usageHeaders);
  }

  async function route(req: IncomingMessage, res: ServerResponse) {
    const { pathname: path, searchParams } = new URL(req.url ?? "/", "http://loopback");
    if (path === "/_requests") {
      const newer = requests.filter((entry) => entry.seq > Number(searchParams.get("since")));
      const brief = (entry: ModelRequest) => ({ ...entry, headers: undefined, body: undefined });
      return sendJson(res, 200, searchParams.has("full") ? newer : newer.map(brief));
    }
    const entry: ModelRequest = { seq: ++seq, at: Date.now(), method: req.method ?? "", path, headers: req.headers };
    if (requests.push(entry) > KEPT_REQUESTS) requests.shift();
    res.on("close", () => Object.assign(entry, { status: res.statusCode, aborted: !res.writableEnded }));
    if (path.endsWith("/count_tokens")) return sendJson(res, 200, { input_tokens: 100 });
    const api = path.endsWith("/messages") ? anthropic : path.endsWith("/responses") ? openai : undefined;
    if (!api || req.method !== "POST") return sendJson(res, 404, anthropic.error(404));
    entry.body = (await readJson(req)) as RequestBody;
    await answer(api, entry.body, entry, res);
  }

  const server = createServer((req, res) =>
    route(req, res).catch((error) =>
      res.headersSent ? res.destroy() : sendJson(res, 400, { error: { message: String(error) } }),
    ),
  );
  server.on("connect", (req, socket) => {
    refusedHosts.push(req.url ?? "");
    socket.on("error", () => socket.destroy());
    socket.end("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n");
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  async function close() {
    server.closeAllConnections();
    server.close();
  }
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    refusedHosts,
    /** Lets every `HOLD: name` go on, now and later. */
    release: (name: string) => hold(name).resolve(),
    whenTold: (words: string, script: string) => void cues.set(words, script),
    /** Queues one reply for each of the role's next jobs. */
    role(name: string, ...replies: (object | string)[]) {
      const { role, script } = roleOf(name);
      for (const reply of replies) {
        script(role.given++).resolve(typeof reply === "string" ? reply : `RESULT: ${JSON.stringify(reply)}`);
      }
    },
    /** The prompt of each job of the role that has reached the model, oldest first. */
    briefs: (name: string) => [...new Set(requests.flatMap(({ role, brief }) => (role === name && brief) || []))],
    close,
    [Symbol.asyncDispose]: close,
  };
}

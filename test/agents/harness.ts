// A real agent in a real terminal host, with a stand-in for the server's ingress.
import { existsSync } from "node:fs";
import { join } from "node:path";
import {
  type AgentProvider,
  type HookEvent,
  type LaunchSpec,
  MENU_SETTLE_MS,
  type ScreenReading,
} from "../../src/agents/provider";
import { startTerminal } from "../../src/terminal/client";
import type { Terminal } from "../../src/terminal/types";
import { prepareAgentHome } from "../support/agent-home";
import { gitSync, makeRepo, scratch, writeFiles } from "../support/scratch";
import { startScriptedModel } from "../support/scripted-model";
import { until } from "../support/until";

export const INGRESS_KEY = "made-up-ingress-key";

type Menu = Extract<ScreenReading, { kind: "menu" }>;
export type World = Awaited<ReturnType<typeof makeWorld>>;
export type Agent = Awaited<ReturnType<World["start"]>>;

function startIngress(provider: AgentProvider) {
  const hooks: HookEvent[] = [];
  const toolCalls: string[] = [];
  const results: Record<string, object> = {
    initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo: { name: "x", version: "1" } },
    "tools/list": { tools: [{ name: "ping", description: "Ping", inputSchema: { type: "object", properties: {} } }] },
    "tools/call": { content: [{ type: "text", text: "pong" }] },
  };
  async function answer(request: Request) {
    if (request.headers.get("x-shepherd-ingress-key") !== INGRESS_KEY) return new Response(null, { status: 403 });
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const body = (await request.json()) as { id?: number; method: string };
    if (request.url.endsWith("/mcp")) {
      if (body.id === undefined) return new Response(null, { status: 202 });
      if (body.method === "tools/call") toolCalls.push(body.method);
      const [result, error] = [results[body.method], { code: -32601, message: "Method not found" }];
      return Response.json({ jsonrpc: "2.0", id: body.id, ...(result ? { result } : { error }) });
    }
    const event = provider.readHook(body);
    if (event) hooks.push(event);
    const reply = event?.prompt?.includes("wants context") && provider.contextReply(event, "CONTEXT-FROM-HOOK");
    return reply ? Response.json(reply) : Response.json({ ok: true }, { status: 202 });
  }
  return { hooks, toolCalls, server: Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer }) };
}

/** A repository that the user has not trusted yet, with a linked worktree. */
export async function makeWorld(
  provider: AgentProvider,
  files: Record<string, string> = { "README.md": "# Sample\n" },
) {
  const { dir, remove } = scratch();
  const model = await startScriptedModel();
  const ingress = startIngress(provider);
  const repoPath = makeRepo(join(dir, "repo"), files);
  const cwd = join(dir, "work tree");
  gitSync(repoPath, "worktree", "add", "-q", "-b", "task", cwd);
  const home = join(dir, "home");
  const env = prepareAgentHome({ home, modelUrl: model.url });
  writeFiles(dir, {
    header: `X-Shepherd-Ingress-Key: ${INGRESS_KEY}\n`,
    "herding/SKILL.md": "---\nname: herding\ndescription: SKILL-FOR-HERDING\n---\nWhistle.\n",
  });
  const terminals: Terminal[] = [];
  const specFor = (changes: Partial<LaunchSpec> = {}): LaunchSpec => ({
    dir: join(dir, `session-${terminals.length}`),
    cwd,
    repoPath,
    env,
    model: null,
    effort: null,
    resume: null,
    prompt: null,
    instructions: 'OUR-INSTRUCTIONS "quoted"\nand \\ more',
    bypassPermissions: false,
    hooksUrl: `${ingress.server.url}hooks`,
    mcpUrl: `${ingress.server.url}mcp`,
    headerFile: join(dir, "header"),
    skillDirs: [join(dir, "herding")],
    tui: { fullscreen: false, disableMouse: false },
    ...changes,
  });

  async function start(changes: Partial<LaunchSpec> = {}, cols = 100, edit = (argv: string[]) => argv) {
    const spec = specFor(changes);
    const launch = await provider.launch(spec);
    const socketPath = join(dir, `${terminals.length}.sock`);
    const terminal = await startTerminal({ socketPath, argv: edit(launch.argv), cwd, env: launch.env, cols, rows: 30 });
    terminals.push(terminal);
    const read = async () => provider.readScreen(await terminal.screen());
    const wait = <T>(what: string, check: () => T | Promise<T>) =>
      until(what, check).catch(async (error) => {
        throw new Error(`${error.message}: ${JSON.stringify(await read())}\n${await terminal.text(24)}`);
      });
    const draft = (text: string) =>
      wait(`the composer holds "${text}"`, async () =>
        Bun.deepEquals({ ...(await read()), queued: undefined }, { kind: "composer", draft: text }),
      );
    const locate = (withDir = false) => {
      const { pid, startedAt } = terminal.state;
      return provider.transcripts?.locate({ pid, startedAt, cwd, env, known: null, ...(withDir && { dir: spec.dir }) });
    };
    const transcript = () =>
      wait("there is a transcript", async () => {
        const path = (await locate())?.transcriptPath;
        return path && existsSync(path) ? path : null;
      });
    async function steer(text: string, asCommand = false) {
      await draft("");
      await terminal.type(provider.steerKeys(text, { asCommand, screen: await terminal.screen() }));
    }
    async function turn(text: string) {
      const before = terminal.state.turns;
      await steer(text);
      await wait("the turn ends", () => terminal.state.turns > before);
    }
    const menu = (title: RegExp) =>
      wait(`a menu matches ${title}`, async () => {
        const reading = await read();
        return reading.kind === "menu" && title.test(reading.title.replaceAll("\n", " ")) ? reading : null;
      });
    async function choose({ options }: Menu, label: RegExp) {
      const option = options.find((candidate) => label.test(candidate.label));
      if (!option) throw new Error(`no option matches ${label} in ${JSON.stringify(options)}`);
      await answer(option.send);
    }
    async function answer(keys: string) {
      // Nothing on the screen says when a menu starts to listen.
      await Bun.sleep(MENU_SETTLE_MS);
      await terminal.type(keys);
    }
    return { launch, terminal, read, wait, draft, locate, transcript, steer, turn, menu, choose, answer };
  }

  return {
    dir,
    home,
    cwd,
    repoPath,
    env,
    model,
    ingress,
    specFor,
    start,
    /** Everything in the newest request of the conversation. */
    lastRequest: () => JSON.stringify(model.requests.findLast((request) => request.body && !request.forTitle)?.body),
    async [Symbol.asyncDispose]() {
      await Promise.all(terminals.map((terminal) => terminal.close()));
      await Promise.all([model.close(), ingress.server.stop(true)]);
      remove();
    },
  };
}

import { grants, type Routes } from "../../base/routes";
import type { Herd } from "../../herd/herd";
import type { SessionTool } from "../../herd/ingress/tool";
import { type Operator, type OperatorTool, routeTools } from "./generate";
import { waitTool } from "./wait";

/** The operator tools of each kind of caller. */
export class Toolbox {
  private readonly made = new Map<string, OperatorTool[]>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly herd: Herd,
    readonly routes: Routes,
  ) {}

  of({ kind, scope, via }: Operator): OperatorTool[] {
    const key = `${scope} ${via}`;
    const tools = this.made.get(key) ?? routeTools(this.routes, this.herd.context.settings.table, { kind, scope, via });
    this.made.set(key, tools);
    return tools;
  }

  /** Answers one MCP request with `tools` and `wait`. */
  async serve(request: Request, caller: Operator, tools: SessionTool[] = this.of(caller)): Promise<Response> {
    const ended = AbortSignal.any([request.signal, this.stopping.signal]);
    const wait = grants(caller.scope, "read") ? [waitTool(this.herd, this.routes, caller, ended)] : [];
    const { serveMcp } = await import("../../herd/ingress/mcp");
    return serveMcp(request, [...tools, ...wait]);
  }

  interrupt(): void {
    this.stopping.abort();
  }
}

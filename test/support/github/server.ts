// A stand-in for GitHub on loopback.
//
//   using github = startGitHub();
//   const pr = github.addPr({ checks: [{ name: "test", conclusion: "FAILURE", log: "…" }] });
//   …run with { ...cleanEnv(home), ...github.env }; change `pr` at will; read github.stats() and github.mutations
import { prepare, run } from "./execute";
import { type Mutation, mutationRoot } from "./mutations";
import { logOf, restRoutes } from "./rest";
import { type Pr, type Repo, State } from "./state";
import { Refusal, Views } from "./views";

const HOUR_MS = 3600_000;

export interface Seen {
  kind: "graphql" | "rest" | "log";
  /** A GraphQL operation's name, such as PullRequest, Page, Probe or Batch; else the method and path. */
  name: string;
  query: string;
  isMutation: boolean;
  authorization: string | null;
  points: number;
  /** One more than the deepest request that had been answered when this one came. */
  depth: number;
  status: number;
}

export interface Injected {
  /** Which requests it strikes, by name or by test; all by default. */
  on?: string | ((request: Seen) => boolean);
  /** How many of those to let pass first, and how many to strike (all by default). */
  skip?: number;
  times?: number;
  /** Runs before the request is served, to change the state between two requests. */
  before?: () => void;
  /** Answers with this instead. */
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** With `status`: the request takes effect, and only its answer is lost. */
  afterApplying?: boolean;
  /** A partial answer: the field of this name or path (such as `m3`) is null, with an error of `errorType`. */
  field?: string;
  errorType?: string;
}

export interface Options {
  latencyMs?: number;
  now?: () => number;
  /** Such as `PullRequest.stack`, which an older Enterprise Server lacks. */
  missingFields?: string[];
}

export function startGitHub(options: Options = {}) {
  const { now = Date.now, missingFields = [] } = options;
  const token = `ghp_${crypto.randomUUID().replaceAll("-", "")}`;
  const state = new State(now);
  const views = new Views(state);
  const requests: Seen[] = [];
  const mutations: Mutation[] = [];
  const faults: Injected[] = [];
  const newQuota = () => ({ limit: 5000, remaining: 5000, resetAt: Math.ceil((now() + HOUR_MS) / 1000) * 1000 });
  const quota = { graphql: newQuota(), core: newQuota() };
  let [answeredDepth, lastArrival] = [0, 0];
  let wave: Promise<void> | null = null;

  /**
   * Requests sent together are answered together, `latencyMs` after the last of them came. Were each answered on its
   * own timer, a busy machine would turn parallel requests into sequential ones in the count.
   */
  async function delay() {
    if (github.latencyMs === 0) return;
    wave ??= (async () => {
      const left = () => lastArrival + github.latencyMs - performance.now();
      do await Bun.sleep(Math.max(1, left()));
      while (left() > 0);
      wave = null;
    })();
    await wave;
  }

  function takeFault(seen: Seen) {
    for (const fault of faults) {
      const { on = () => true, skip = 0, times = Number.POSITIVE_INFINITY } = fault;
      if (times === 0 || !(typeof on === "string" ? on === seen.name : on(seen))) continue;
      Object.assign(fault, skip > 0 ? { skip: skip - 1 } : { times: times - 1 });
      if (skip === 0) return fault;
    }
  }

  /** Charges for a request and has it answered, unless the budget is spent. */
  async function metered(resource: keyof typeof quota, cost: number, answer: () => Promise<Response> | Response) {
    const budget = quota[resource];
    if (now() >= budget.resetAt) Object.assign(budget, newQuota(), { limit: budget.limit, remaining: budget.limit });
    const message = "API rate limit exceeded for user ID 1.";
    const refusal = () =>
      resource === "core"
        ? Response.json({ message }, { status: 403 })
        : Response.json({ errors: [{ type: "RATE_LIMITED", message }] });
    const response = await (budget.remaining > 0 ? answer() : refusal());
    if (response.status !== 304) budget.remaining = Math.max(0, budget.remaining - cost);
    const { limit, remaining, resetAt } = budget;
    const headers = { resource, limit, remaining, used: limit - remaining, reset: Math.ceil(resetAt / 1000) };
    for (const [name, value] of Object.entries(headers)) response.headers.set(`x-ratelimit-${name}`, String(value));
    return response;
  }

  async function graphql(request: Request, seen: Seen) {
    const { query, variables = {} } = await request.json();
    const prepared = prepare(query, variables, missingFields);
    const { name, isMutation, points, nodeCount, errors } = prepared;
    Object.assign(seen, { name, query, isMutation, points });
    return (fault?: Injected) =>
      metered("graphql", points, async () => {
        if (errors.length > 0) return Response.json({ errors });
        const root = isMutation
          ? mutationRoot(state, views, mutations)
          : { ...views.root(), rateLimit: { cost: points, nodeCount } };
        const intercept = (field: string, path: string) => {
          if (fault?.field !== field && fault?.field !== path) return;
          throw new Refusal(
            fault.errorType ?? "INTERNAL",
            `Could not resolve ${field} (${fault.errorType ?? "INTERNAL"}).`,
          );
        };
        return Response.json(await run(prepared, variables, root, fault?.field ? intercept : undefined));
      });
  }

  async function serve(request: Request, isStorage: boolean) {
    const path = new URL(request.url).pathname.replace(/^\/api(\/v3)?/, "");
    const kind = isStorage ? "log" : path === "/graphql" ? "graphql" : "rest";
    const authorization = request.headers.get("authorization");
    const name = `${request.method} ${path}`;
    const seen: Seen = {
      kind,
      name,
      query: "",
      isMutation: false,
      authorization,
      points: 0,
      depth: answeredDepth + 1,
      status: 0,
    };
    requests.push(seen);
    lastArrival = performance.now();
    const due = delay();

    let answer: (fault?: Injected) => Promise<Response> | Response;
    if (kind === "graphql") answer = await graphql(request, seen);
    else if (kind === "log") answer = () => new Response(logOf(state, path.replace("/logs/", "")));
    else
      answer = () => metered("core", 1, () => rest.request(path, { method: request.method, headers: request.headers }));
    if (!isStorage && authorization?.replace(/^(token|bearer) /i, "") !== token) {
      answer = () => Response.json({ message: "Bad credentials" }, { status: 401 });
    }

    for (const repo of state.repos.values()) repo.git?.sync();
    const fault = takeFault(seen);
    fault?.before?.();
    if (fault?.status && fault.afterApplying) await answer();
    const response = fault?.status
      ? Response.json(fault.body ?? { message: "Injected fault" }, { status: fault.status, headers: fault.headers })
      : await answer(fault);
    await due;
    answeredDepth = Math.max(answeredDepth, seen.depth);
    seen.status = response.status;
    return response;
  }

  const listen = (isStorage: boolean) =>
    Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: (request) => serve(request, isStorage) });
  const [api, storage] = [listen(false), listen(true)];
  const rest = restRoutes(state, storage.url.origin);
  const url = api.url.origin;
  const stop = () => {
    for (const server of [api, storage]) void server.stop(true);
  };

  const github = {
    /** Serves the paths of github.com's API and those of an Enterprise Server. */
    url,
    token,
    /** Sends github.com's requests here. */
    env: { GITHUB_API_URL: url, GITHUB_GRAPHQL_URL: `${url}/graphql`, GH_TOKEN: token },
    /** Round trips can be counted only with some latency. */
    latencyMs: options.latencyMs ?? 0,
    quota,
    requests,
    /** Those that took effect. */
    mutations,
    repo: (name?: string, changes?: Partial<Repo>) => state.repo(name, changes),
    addPr: (spec?: Partial<Pr>) => state.addPr(spec),
    /** Returns what ends the fault. */
    inject(fault: Injected) {
      const armed = { ...fault };
      faults.push(armed);
      return () => void Object.assign(armed, { times: 0 });
    },
    stats: () => ({
      requests: requests.length,
      roundTrips: requests.reduce((deepest, { depth }) => Math.max(deepest, depth), 0),
      points: requests.reduce((sum, { points }) => sum + points, 0),
      logDownloads: requests.filter(({ kind }) => kind === "log").length,
    }),
    resetStats() {
      requests.length = 0;
      answeredDepth = 0;
    },
    stop,
    [Symbol.dispose]: stop,
  };
  return github;
}

export type GitHub = ReturnType<typeof startGitHub>;

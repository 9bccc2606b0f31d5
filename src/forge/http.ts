// Requests to a forge's API. The token is added below Octokit, so that none of its errors can hold it.
import { Octokit } from "@octokit/core";
import type { z } from "zod";
import type { Clock } from "../base/clock";
import { errorMessage, Fault } from "../base/errors";
import { stripControls, truncate } from "../base/text";
import { forgeFault } from "./faults";
import type { Quota } from "./types";

/** GitHub gives up on a query after 10 s; the rest is for a slow link and a large log. */
const TIMEOUT_MS = 45_000;
const MAX_REDIRECTS = 5;
/** GitHub allows 100 at once for a user, who may run several of us. */
const MAX_IN_FLIGHT = 25;
/** GitHub's advice for a limit that names no end: a minute, then twice as long each time. */
const FIRST_BACKOFF_MS = 60_000;
const MAX_BACKOFF_MS = 15 * 60_000;
const MAX_MESSAGE_LENGTH = 500;

export interface Credential {
  token: string;
  source: string;
}

export interface HttpOptions {
  apiUrl: string;
  /** Gets the token, as `apiUrl` does. */
  graphqlUrl?: string;
  credential: () => Promise<Credential>;
  clock: Clock;
  trace?: (line: string) => void;
}

type ResponseHeaders = Record<string, string | number | undefined>;

export interface Answer {
  status: number;
  headers: ResponseHeaders;
  data: unknown;
}

export class Http {
  readonly quotas = new Map<string, Quota>();
  restRequestCount = 0;
  credential: Credential | null = null;
  private finding: Promise<Credential> | null = null;
  private readonly octokit: Octokit;
  private readonly host: string;
  private readonly ownOrigins: string[];
  private backoffMs = FIRST_BACKOFF_MS;
  private inFlight = 0;
  private readonly waiting: (() => void)[] = [];

  constructor(private readonly options: HttpOptions) {
    this.host = new URL(options.apiUrl).host;
    this.ownOrigins = [options.apiUrl, options.graphqlUrl ?? options.apiUrl].map((url) => new URL(url).origin);
    const ignore = (): void => {};
    const log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
    const request = { fetch: (url: string, init: RequestInit) => this.fetch(url, init), log };
    this.octokit = new Octokit({ baseUrl: options.apiUrl, userAgent: "shepherd", request });
  }

  /** `route` and `parameters` are Octokit's. Nothing is sent twice: the caller knows whether that is safe. */
  async request(route: string, parameters: Record<string, unknown> = {}): Promise<Answer> {
    await this.authenticate();
    if (this.inFlight < MAX_IN_FLIGHT) this.inFlight++;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    try {
      return await this.octokit.request(route, parameters);
    } catch (error) {
      const { response, cause } = error as { response?: Answer; cause?: unknown };
      if (response?.status === 304) return response;
      if (response) throw this.refusal(response);
      if (cause instanceof Fault) throw cause;
      throw forgeFault("forge_unavailable", `${this.host} did not answer: ${this.clean(errorMessage(error))}`);
    } finally {
      const next = this.waiting.shift();
      if (next) next();
      else this.inFlight--;
    }
  }

  parse<Schema extends z.ZodType>(schema: Schema, data: unknown): z.output<Schema> {
    const parsed = schema.safeParse(data);
    if (parsed.success) return parsed.data;
    const [{ path = [], message = "" } = {}] = parsed.error.issues;
    const where = path.length > 0 ? ` at ${path.join(".")}` : "";
    throw forgeFault("forge_bad_response", `${this.host} sent an answer of the wrong shape${where}: ${message}`);
  }

  /** Makes the server's words safe to print. */
  clean(text: string): string {
    const redacted = this.credential ? text.replaceAll(this.credential.token, "[token]") : text;
    return truncate(stripControls(redacted).replace(/\s+/g, " ").trim(), MAX_MESSAGE_LENGTH);
  }

  rateLimited(headers: ResponseHeaders, message: string): Fault {
    const retryAt = this.namedRetryTime(headers) ?? this.options.clock.now() + this.backoffMs;
    this.backoffMs = Math.min(this.backoffMs * 2, MAX_BACKOFF_MS);
    const text = `${this.host} limits requests until ${new Date(retryAt).toISOString()}: ${this.clean(message)}`;
    return forgeFault("forge_rate_limited", text, { retryAt });
  }

  /** Call it after an answer that shows no rate limit. */
  resetBackoff(): void {
    this.backoffMs = FIRST_BACKOFF_MS;
  }

  private async authenticate(): Promise<void> {
    if (this.credential) return;
    this.finding ??= this.options.credential().finally(() => {
      this.finding = null;
    });
    const credential = await this.finding;
    // The runtime's own complaint about such a header would quote the token.
    if (!/^[!-~]+$/.test(credential.token)) {
      throw forgeFault("forge_auth", `The token from ${credential.source} holds a space or another stray character.`);
    }
    this.credential = credential;
  }

  private namedRetryTime(headers: ResponseHeaders): number | null {
    const after = String(headers["retry-after"] ?? "");
    const asked = /^\d{1,9}$/.test(after) ? this.options.clock.now() + Number(after) * 1000 : Date.parse(after);
    if (!Number.isNaN(asked)) return asked;
    const reset = String(headers["x-ratelimit-reset"]);
    return headers["x-ratelimit-remaining"] === "0" && /^\d{1,11}$/.test(reset) ? Number(reset) * 1000 : null;
  }

  private refusal({ status, headers, data }: Answer): Fault {
    const words = describeBody(data);
    const spent = headers["x-ratelimit-remaining"] === "0" || /rate limit|abuse detection/i.test(words);
    if (status === 429 || headers["retry-after"] !== undefined || (status === 403 && spent)) {
      return this.rateLimited(headers, words || `HTTP ${status}`);
    }
    const message = `${this.host} answered ${status}${words && `: ${this.clean(words)}`}`;
    if (status >= 500) return forgeFault("forge_unavailable", message, { status });
    if (status === 401 || status === 403) {
      const source = this.credential?.source;
      // A token that was replaced meanwhile, by `gh auth login`, is found by the next request.
      if (status === 401) this.credential = null;
      return forgeFault("forge_auth", `${message} (the token came from ${source})`, { status });
    }
    return forgeFault(status === 404 || status === 410 ? "forge_not_found" : "forge_refused", message, { status });
  }

  /** Follows redirects itself: the token stays behind for good once one leads to another origin. */
  private async fetch(address: string, init: RequestInit): Promise<Response> {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    let url = new URL(address);
    let trusted = true;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      trusted &&= this.ownOrigins.includes(url.origin);
      const headers = new Headers(init.headers);
      if (trusted && this.credential) headers.set("authorization", `token ${this.credential.token}`);
      if (trusted && url.href !== this.options.graphqlUrl) this.restRequestCount++;
      const startedAt = performance.now();
      const response = await fetch(url, { ...init, headers, signal, redirect: "manual" });
      // A redirect's path and query may be a signed link.
      const shown = hop === 0 ? url.origin + url.pathname : `${url.origin} (redirected)`;
      this.options.trace?.(
        `${init.method} ${shown} ${response.status} ${Math.round(performance.now() - startedAt)} ms`,
      );
      if (trusted) this.noteQuota(response.headers);
      const location = response.headers.get("location");
      if (!location || ![301, 302, 303, 307, 308].includes(response.status)) return response;
      await response.body?.cancel();
      url = new URL(location, url);
      if (init.method !== "GET" && (response.status === 303 || !this.ownOrigins.includes(url.origin))) {
        throw forgeFault("forge_refused", `${this.host} redirected a ${init.method} to ${url.origin}. Check its URL.`);
      }
    }
    throw forgeFault("forge_bad_response", `${this.host} redirected more than ${MAX_REDIRECTS} times.`);
  }

  private noteQuota(headers: Headers): void {
    if (!headers.has("x-ratelimit-remaining")) return;
    const read = (name: string): number => Number(headers.get(`x-ratelimit-${name}`));
    const resource = headers.get("x-ratelimit-resource") ?? "core";
    const [limit, remaining, resetAt] = [read("limit"), read("remaining"), read("reset") * 1000];
    const known = this.quotas.get(resource);
    // Answers to parallel requests arrive in any order.
    if (known?.resetAt === resetAt && known.remaining < remaining) return;
    this.quotas.set(resource, { resource, limit, used: limit - remaining, remaining, resetAt });
  }
}

function describeBody(data: unknown): string {
  if (typeof data === "string") return data.trimStart().startsWith("<") ? "" : data;
  const { message, errors } = (data ?? {}) as { message?: unknown; errors?: unknown };
  const details = Array.isArray(errors) ? errors.map((error) => error?.message ?? error) : [];
  return [message, ...details].filter((part) => typeof part === "string").join(": ");
}

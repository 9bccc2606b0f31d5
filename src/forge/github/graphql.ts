// GraphQL requests, and what their errors mean.
import { z } from "zod";
import type { Fault } from "../../base/errors";
import { forgeFault } from "../faults";
import type { Http } from "../http";
import type { Usage } from "../types";

/** Gives `selection`, or nothing on an older server that lacks `Type.field`: one unknown field fails a whole query. */
export type Optional = (typeAndField: string, selection: string) => string;
export type Selection = (optional: Optional) => string;

const QueryError = z.object({
  message: z.string(),
  type: z.string().optional(),
  path: z.array(z.union([z.string(), z.number()])).nullish(),
  extensions: z.object({ code: z.string(), typeName: z.string(), fieldName: z.string() }).partial().optional(),
});
export type QueryError = z.infer<typeof QueryError>;

const Body = z.object({ data: z.record(z.string(), z.unknown()).nullish(), errors: z.array(QueryError).default([]) });
const Cost = z.object({ cost: z.number(), nodeCount: z.number() });

export interface Reply {
  data: Record<string, unknown>;
  errors: QueryError[];
  /** Set when any of the errors is a rate limit. */
  rateLimit: Fault | null;
}

/** A GraphQL string. JSON's escapes are a subset of GraphQL's, so text stays text. */
export function quote(text: string): string {
  return JSON.stringify(text.toWellFormed());
}

export class GraphQl {
  readonly counts: Omit<Usage["graphql"], "quota"> = {
    requestCount: 0,
    measuredQueryCost: 0,
    unmeasuredRequestCount: 0,
    nodeCount: 0,
  };
  private readonly missingFields = new Set<string>();

  constructor(
    readonly http: Http,
    private readonly url: string,
  ) {}

  /** Any error fails it, unless `tolerate` says that what is missing does not matter. */
  async query<Schema extends z.ZodType>(
    name: string,
    selection: Selection,
    schema: Schema,
    tolerate: (error: QueryError) => boolean = () => false,
  ): Promise<z.output<Schema>> {
    const optional: Optional = (field, text) => (this.missingFields.has(field) ? "" : text);
    const build = (): string => `query ${name} { ${selection(optional)} rateLimit { cost nodeCount } }`;
    for (;;) {
      const text = build();
      const { data, errors, rateLimit } = await this.send(text);
      if (rateLimit) throw rateLimit;
      for (const { extensions } of errors) {
        if (extensions?.code !== "undefinedField") continue;
        this.missingFields.add(`${extensions.typeName}.${extensions.fieldName}`);
      }
      if (errors.length > 0 && build() !== text) continue;
      const fatal = errors.filter((error) => !tolerate(error));
      if (fatal.length > 0) throw this.fault(fatal);
      return this.http.parse(schema, data);
    }
  }

  /** One mutation, given as its field. */
  async mutate<Schema extends z.ZodType>(name: string, field: string, schema: Schema): Promise<z.output<Schema>> {
    const { data, errors, rateLimit } = await this.send(`mutation ${name} { result: ${field} }`);
    if (errors.length > 0) throw rateLimit ?? this.fault(errors);
    return this.http.parse(schema, data.result);
  }

  async send(query: string): Promise<Reply> {
    this.counts.requestCount++;
    this.counts.unmeasuredRequestCount++;
    const answer = await this.http.request("POST /graphql", { url: this.url, query });
    // Octokit gives the text of a body that is not JSON, and an empty one when the connection broke midway.
    if (answer.data === "") throw forgeFault("forge_unavailable", "GitHub's answer was cut off.");
    const { data, errors } = this.http.parse(Body, answer.data);
    const cost = Cost.safeParse(data?.rateLimit).data;
    if (cost) {
      this.counts.unmeasuredRequestCount--;
      this.counts.measuredQueryCost += cost.cost;
      this.counts.nodeCount += cost.nodeCount;
    }
    const isSpent = answer.headers["x-ratelimit-remaining"] === "0" || answer.headers["retry-after"] !== undefined;
    const limit = errors.find(isRateLimit) ?? (isSpent && !data ? errors[0] : undefined);
    if (!limit) this.http.resetBackoff();
    return { data: data ?? {}, errors, rateLimit: limit ? this.http.rateLimited(answer.headers, limit.message) : null };
  }

  fault(errors: QueryError[]): Fault {
    const message = `GitHub: ${this.http.clean([...new Set(errors.map((error) => error.message))].join("; "))}`;
    if (errors.some(isTransient)) return forgeFault("forge_unavailable", message);
    if (errors.some(isForbidden)) return forgeFault("forge_auth", message);
    if (errors.some(({ type }) => type === "NOT_FOUND")) return forgeFault("forge_not_found", message);
    if (errors.some(({ extensions }) => extensions?.code)) return forgeFault("forge_bad_response", message);
    return forgeFault("forge_refused", message);
  }
}

export function isRateLimit({ type = "", message }: QueryError): boolean {
  return type.startsWith("RATE_LIMIT") || /rate limit|submitted too quickly/i.test(message);
}

export function isForbidden({ type, message }: QueryError): boolean {
  return type === "FORBIDDEN" || type === "INSUFFICIENT_SCOPES" || /resource not accessible/i.test(message);
}

/** GitHub's "Something went wrong" has neither a type nor a code. */
export function isTransient(error: QueryError): boolean {
  const kind = error.type ?? error.extensions?.code;
  return kind ? /INTERNAL|UNAVAILABLE|TIMEOUT|RESOURCE_LIMITS/i.test(kind) : !isForbidden(error);
}

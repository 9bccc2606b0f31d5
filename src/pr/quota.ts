import type { Quota, Usage } from "../forge/types";
import type { PrConfig } from "./config/defaults";
import type { ApiFigures, QuotaWarning } from "./result";

/** The lowest band that the GraphQL quota has fallen into. */
export function quotaBand({ graphql: { quota } }: Usage, config: PrConfig): QuotaWarning | undefined {
  if (!quota || quota.limit <= 0) return undefined;
  const [band] = config.watch.graphqlQuotaWarnings
    .filter(({ remainingPercent }) => quota.remaining * 100 <= remainingPercent * quota.limit)
    .sort((a, b) => a.remainingPercent - b.remainingPercent);
  if (!band) return undefined;
  const scaled = ((band.pollIntervalFactor ?? 0) * config.poll.intervalSeconds) / 60;
  const minutes = Math.ceil(Math.max(scaled, band.pollIntervalMinutes ?? 0) * 1000) / 1000;
  return {
    resource: quota.resource,
    thresholdPercent: band.remainingPercent,
    ...figures(quota),
    pollIntervalMinutes: minutes,
    pollTimeoutMinutes: minutes * 2,
  };
}

export function apiUsage({ credentialSources, graphql, rest }: Usage): ApiFigures["apiUsage"] {
  const { quota, ...counts } = graphql;
  const quotas = rest.quotas.map((it) => ({ resource: it.resource, ...figures(it) }));
  const [first, ...others] = quotas;
  return {
    credentialSources,
    graphql: { ...counts, ...(quota && figures(quota)) },
    rest: rest.requestCount > 0 ? [{ requestCount: rest.requestCount, ...first }, ...others] : [],
  };
}

function figures({ limit, used, remaining, resetAt }: Quota): Omit<Quota, "resource"> {
  return { limit, used, remaining, resetAt: Math.floor(resetAt / 1000) };
}

// The four bands of Shepherd's own health, and the tier that each reading reaches. Pure.
import { z } from "zod";
import { percent } from "../lens/figures";
import type { Incident, Reading, Sample } from "../wire";

const share = (byDefault: number) => z.number().min(0).max(1).catch(byDefault);
const count = (byDefault: number) => z.int().min(1).catch(byDefault);
/** Anything but an object counts as one with no fields, each of which then keeps its default. */
const group = <Shape extends z.ZodRawShape>(shape: Shape) => z.object(shape).catch(() => z.object(shape).parse({}));

const Thresholds = group({
  critic_error_rate: group({ minSample: count(10), tier1: share(0.15), tier2: share(0.3) }),
  incident_spike: group({
    tier1: group({ occurrences: count(10), sessions: count(3) }),
    tier2: group({ occurrences: count(25), sessions: count(5) }),
  }),
  first_pass_collapse: group({ minSample: count(8), tier1: share(0.6), tier2: share(0.4) }),
  dead_code_drift: group({ tier1: count(1), tier2: count(3) }),
});
export type Thresholds = z.infer<typeof Thresholds>;

export function parseThresholds(text: string): Thresholds {
  try {
    return Thresholds.parse(JSON.parse(text));
  } catch {
    return Thresholds.parse({});
  }
}

export interface Health {
  /** Of the last 7 days. */
  reviews: { total: number; errors: number };
  incidents: Incident[];
  /** Of the last 30 days. */
  repos: { repoPath: string; firstPassRate: Sample }[];
  /** The number of findings, or why it is not known. */
  deadCode: number | string;
}

export function readBands({ reviews, incidents, repos, deadCode }: Health, limits: Thresholds, at: number): Reading[] {
  const reading = (
    band: Reading["band"],
    subject: string | null,
    facts: Omit<Reading, "id" | "band" | "subject" | "at">,
  ) => ({
    id: subject ? `${band}:${subject}` : band,
    band,
    subject,
    at,
    ...facts,
  });
  const tierOf = <Limit>(band: { tier1: Limit; tier2: Limit }, isBreached: (limit: Limit) => boolean): number =>
    isBreached(band.tier2) ? 2 : Number(isBreached(band.tier1));
  const rate = ({ value, n: sample }: Sample, band: Thresholds["critic_error_rate"], sign: 1 | -1, what: string) => {
    if (value === null || sample < band.minSample) {
      return { value: null, sample, tier: 0, text: `below min sample (${sample} of ${band.minSample})` };
    }
    const tier = tierOf(band, (limit) => sign * value >= sign * limit);
    return { value, sample, tier, text: `${percent(value)} of ${sample} ${what}` };
  };

  const errorRate = { value: reviews.errors / reviews.total, n: reviews.total };
  const findings = typeof deadCode === "number" ? deadCode : null;
  const deadTier = tierOf(limits.dead_code_drift, (limit) => (findings ?? 0) >= limit);
  return [
    reading("critic_error_rate", null, rate(errorRate, limits.critic_error_rate, 1, "reviews gave no verdict")),
    ...incidents
      .filter(({ kind }) => kind !== "reply")
      .map(({ kind, occurrences, sessions }) =>
        reading("incident_spike", kind, {
          value: occurrences,
          sample: sessions,
          tier: tierOf(limits.incident_spike, (it) => occurrences >= it.occurrences && sessions >= it.sessions),
          text: `occurrences: ${occurrences}, sessions: ${sessions}`,
        }),
      ),
    ...repos.map(({ repoPath, firstPassRate }) =>
      reading("first_pass_collapse", repoPath, rate(firstPassRate, limits.first_pass_collapse, -1, "passed at once")),
    ),
    reading("dead_code_drift", null, {
      value: findings,
      sample: findings ?? 0,
      // It has a fix class, which takes the place of a diagnosis.
      tier: deadTier === 2 ? 3 : deadTier,
      text: findings === null ? `not measured: ${deadCode}` : `unused exports: ${findings}`,
    }),
  ];
}

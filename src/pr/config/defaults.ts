export interface QuotaBand {
  remainingPercent: number;
  pollIntervalFactor?: number;
  pollIntervalMinutes?: number;
}

/** The merged `.pr-shepherdrc.yml` files. */
export interface PrConfig {
  botUsernames: string[];
  ignoreChecks: string[];
  iterate: {
    fixAttemptsPerThread: number;
    stallTimeoutMinutes: number;
    minimizeApprovals: boolean;
    minimizeComments: "all" | "bots" | "none";
    behindBaseHint: string;
    resolveOtherHumanThreads: "none" | "outdated" | "always";
  };
  poll: { intervalSeconds: number; timeoutSeconds: number; debounceSeconds: number; quietStatus: boolean };
  watch: { readyDelayMinutes: number; graphqlQuotaWarnings: QuotaBand[] };
  resolve: { shaPoll: { intervalMs: number; maxAttempts: number } };
  checks: { ciTriggerEvents: string[]; ignoreLogLines: string[] };
  mergeStatus: { blockingReviewerLogins: string[] };
  merge: { commandArgs: string[] };
  actions: {
    autoMinimizeSuppressed: boolean;
    autoMarkReady: boolean;
    workWhileQueued: boolean;
    neverCancelRuns: string[];
  };
}

export function defaultConfig(): PrConfig {
  return {
    botUsernames: [
      "chatgpt-connector",
      "openai-codex",
      "codex",
      "claude",
      "copilot-pull-request-reviewer",
      "gemini-code-assist",
      "coderabbitai",
      "greptile-apps",
      "qodo-merge-pro",
      "deepsource-io",
      "sonarqubecloud",
      "what-the-diff",
    ],
    ignoreChecks: [],
    iterate: {
      fixAttemptsPerThread: 3,
      stallTimeoutMinutes: 60,
      minimizeApprovals: false,
      minimizeComments: "all",
      behindBaseHint: "",
      resolveOtherHumanThreads: "none",
    },
    poll: { intervalSeconds: 60, timeoutSeconds: 270, debounceSeconds: 60, quietStatus: false },
    watch: {
      readyDelayMinutes: 10,
      graphqlQuotaWarnings: [
        { remainingPercent: 30, pollIntervalFactor: 2 },
        { remainingPercent: 20, pollIntervalFactor: 5 },
        { remainingPercent: 10, pollIntervalFactor: 10 },
      ],
    },
    resolve: { shaPoll: { intervalMs: 2000, maxAttempts: 10 } },
    checks: { ciTriggerEvents: ["pull_request", "pull_request_target"], ignoreLogLines: [] },
    mergeStatus: { blockingReviewerLogins: ["copilot"] },
    merge: { commandArgs: [] },
    actions: { autoMinimizeSuppressed: true, autoMarkReady: true, workWhileQueued: false, neverCancelRuns: [] },
  };
}

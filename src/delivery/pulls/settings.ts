import { z } from "zod";
import { type Setting, setting } from "../../base/setting";
import { roleSettings } from "../jobs/settings";

const group = "Pull requests";

function repoFlag(key: string, byDefault: boolean, label: string, help: string): Setting<boolean> {
  return setting({ key, level: "repo", schema: z.boolean(), default: byDefault, group, label, help });
}

export const repoMode = setting({
  key: "repoMode",
  level: "repo",
  schema: z.enum(["forge", "lightweight"]),
  default: "forge",
  group,
  label: "Where pull requests live",
  help: "lightweight keeps them on this server and merges with git. A repository with no known forge always does.",
});

export const autopilotEnabled = repoFlag(
  "autopilotEnabled",
  false,
  "Autopilot",
  "Keep agents going until their pull request is green. It needs the autonomous profile, or bypassed permission prompts.",
);
export const autoAddressEnabled = repoFlag(
  "autoAddressEnabled",
  false,
  "Auto-address",
  "Send failing checks, conflicts, review comments and the critic's findings to the agent.",
);
export const criticEnabled = repoFlag(
  "criticEnabled",
  true,
  "Critic",
  "Have a second agent review each session's pull request once its checks pass.",
);
export const criticAllPrs = repoFlag(
  "criticAllPrs",
  false,
  "Review all pull requests",
  "The critic also reviews open pull requests that no session owns.",
);
export const draftMode: Setting<boolean> = {
  ...repoFlag(
    "draftMode",
    false,
    "Draft mode",
    "Open pull requests as drafts, and mark them ready once they are signed off. Nothing is merged unattended.",
  ),
  clash(get) {
    if (!get("draftMode")) return null;
    if (get("autoMergeEnabled")) return "draftMode and autoMergeEnabled cannot both be on. Turn one off.";
    const needsCritic = get("signoffAuthority") !== "human" && !get("criticEnabled");
    return needsCritic ? "In draft mode, this signoffAuthority needs criticEnabled." : null;
  },
};

export const signoffAuthority = setting({
  key: "signoffAuthority",
  level: "repo",
  schema: z.enum(["human", "critic", "either"]),
  default: "human",
  group,
  label: "Who signs off a draft",
  help: "human is an approving review. critic is a verdict without findings on the current head.",
});

export const reviewCyclesCap = setting({
  key: "prReviewCyclesCap",
  level: "global",
  schema: z.int().min(1).max(8),
  default: 3,
  group,
  label: "Review rounds",
  help: "How often in a row the critic's findings go back to the agent before you are asked.",
});

const REVIEW_TIMEOUT_MS = { least: 60_000, usual: 600_000, most: 3_600_000 };

export const reviewTimeout = setting({
  key: "reviewTimeoutMs",
  level: "env",
  env: "SHEPHERD_REVIEW_TIMEOUT_MS",
  schema: z
    .number()
    .catch(REVIEW_TIMEOUT_MS.usual)
    .overwrite((ms) => Math.min(Math.max(ms, REVIEW_TIMEOUT_MS.least), REVIEW_TIMEOUT_MS.most)),
  default: REVIEW_TIMEOUT_MS.usual,
  group,
  label: "Time limit of a review",
  help: "In milliseconds, kept between one minute and one hour. A review that takes longer is an error.",
});

export const webhookSecret = setting({
  key: "webhookSecret",
  level: "global",
  env: "SHEPHERD_WEBHOOK_SECRET",
  schema: z.string().min(16).max(200).nullable(),
  default: null,
  secret: true,
  reportedAs: "hasWebhookSecret",
  group,
  label: "Webhook secret",
  help: "What GitHub or Gitea signs its deliveries to /api/webhooks/forge with. Without it, none is accepted.",
});

export const criticRole = roleSettings("critic", "Critic", { effort: "high" });
export const autopilotRole = roleSettings("autopilot", "Autopilot", { cli: "claude", model: "haiku", effort: "low" });

export const pullSettings: Setting[] = [
  repoMode,
  autopilotEnabled,
  autoAddressEnabled,
  criticEnabled,
  criticAllPrs,
  draftMode,
  signoffAuthority,
  reviewCyclesCap,
  reviewTimeout,
  webhookSecret,
  ...criticRole.rows,
  ...autopilotRole.rows,
];

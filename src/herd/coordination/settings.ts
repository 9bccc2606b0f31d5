import { z } from "zod";
import { type Setting, setting } from "../../base/setting";
import { hubSettings } from "../../hub/settings";

export const wakeBudget = setting({
  key: "hubWakeBudget",
  level: "global",
  env: "SHEPHERD_HUB_WAKE_BUDGET",
  schema: z.int().min(0).max(1000),
  default: 3,
  group: "Hub",
  label: "Wakes by other agents",
  help: "How often other agents' messages may wake an idle session before you next steer it. With 0, no message wakes one.",
});

function teamSetting(key: string, env: string, label: string, help: string, secret = false): Setting {
  return setting({
    key,
    env,
    label,
    help,
    secret,
    level: "env",
    group: "Hub",
    schema: z.string().nullable(),
    default: null,
  });
}

export const coordinationSettings: Setting[] = [
  wakeBudget,
  teamSetting(
    "hubUrl",
    "HUB_URL",
    "Team's hub",
    "The hub that sessions join in a repository with a `.shepherd` marker.",
  ),
  teamSetting("hubToken", "SHEPHERD_HUB_TOKEN", "Token for the team's hub", "A `shp_` token of that hub.", true),
  teamSetting("hubTeamToken", "TEAM_TOKEN", "Shared token of the team's hub", "In place of SHEPHERD_HUB_TOKEN.", true),
  ...hubSettings,
];

import type { Command } from "commander";
import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { findSetting, type SettingsTableApi, settingsText, settingValue } from "../../base/cli/settings";
import type { HerdApi } from "../routes";

export const registerRepoConfig: Register = (program, cli) => {
  const repoConfig: Command = program
    .commandsGroup("Settings:")
    .command("repo-config")
    .description("Show a repository's settings")
    .option(...REPO_FLAG)
    .action(async (flags: { repo?: string }) => {
      const query = { repo: await repoArgument(flags.repo) };
      const { api } = await cli.connect<HerdApi>("full");
      const values = await api.call("GET /api/repo-config", { query });
      cli.print(values, () => settingsText(values));
    });

  repoConfig
    .command("set")
    .description("Change one of a repository's settings")
    .argument("<key>", "a key that `shepherd repo-config` prints")
    .argument("<value>", "a JSON literal or plain text; null clears the key")
    .action(async (key: string, argument: string) => {
      const query = { repo: await repoArgument(repoConfig.opts<{ repo?: string }>().repo) };
      const { api } = await cli.connect<HerdApi & SettingsTableApi>("full");
      const row = findSetting(await api.call("GET /api/settings/table"), "repo", key);
      const values = await api.call("PUT /api/repo-config", {
        query,
        body: { [key]: await settingValue(row, argument) },
      });
      const shown = row.reportedAs ?? key;
      cli.print(values, () => settingsText({ [shown]: values[shown] }));
    });
};

import type { Register } from "../base/cli/cli";
import { findSetting, settingsText, settingValue } from "../base/cli/settings";
import type { Api } from "../server/api";

export const registerSettings: Register = (program, cli) => {
  const settings = program
    .commandsGroup("Settings:")
    .command("settings")
    .description("Show the server's settings")
    .action(async () => {
      const { api } = await cli.connect<Api>("full");
      const values = await api.call("GET /api/settings");
      cli.print(values, () => settingsText(values));
    });

  settings
    .command("set")
    .description("Change one of the server's settings")
    .argument("<key>", "a key that `shepherd settings` prints")
    .argument("<value>", "a JSON literal or plain text; null clears the key; - reads stdin, as a secret must")
    .action(async (key: string, argument: string) => {
      const { api } = await cli.connect<Api>("full");
      const row = findSetting(await api.call("GET /api/settings/table"), "global", key);
      const values = await api.call("PATCH /api/settings", { body: { [key]: await settingValue(row, argument) } });
      const shown = row.reportedAs ?? key;
      cli.print(values, () => settingsText({ [shown]: values[shown] }));
    });
};

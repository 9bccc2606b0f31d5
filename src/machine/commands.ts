import type { Register } from "../base/cli/cli";
import { registerBackup } from "./backups/commands";
import { registerDiagnose } from "./diagnostics/commands";
import { registerPreview } from "./previews/commands";
import { registerService } from "./service/commands";
import { registerSlot } from "./slot/commands";

export const registerMachine: Register = (program, cli) => {
  program.commandsGroup("The machine:");
  for (const register of [registerDiagnose, registerPreview, registerSlot, registerBackup, registerService]) {
    register(program, cli);
  }
};

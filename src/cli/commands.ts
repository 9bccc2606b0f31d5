import type { Register } from "../base/cli/cli";
import { registerJobs } from "../delivery/jobs/commands";
import { registerPulls } from "../delivery/pulls/commands";
import { registerTrain } from "../delivery/train/commands";
import { herdCommands } from "../herd/commands/register";
import { registerConfinement } from "../herd/confinement/commands";
import { registerCoordination } from "../herd/coordination/commands";
import { registerHub } from "../hub/commands";
import { registerAdmission } from "../intake/admission/commands";
import { registerIssues } from "../intake/issues/commands";
import { registerUpkeep } from "../upkeep/commands";
import { registerFleet } from "../fleet/commands";
import { registerAssistant } from "../assistant/commands";
import { registerMachine } from "../machine/commands";
import { registerAccess } from "./access";
import { registerCompletion } from "./completion";
import { registerServe } from "./serve";
import { registerSettings } from "./settings";

/** Every feature's commands, in the order of `--help`. Each starts its own section with `program.commandsGroup`. */
export const commands: Register[] = [
  registerServe,
  ...herdCommands,
  registerJobs,
  registerPulls,
  registerTrain,
  registerAdmission,
  registerIssues,
  registerUpkeep,
  registerFleet,
  registerAssistant,
  registerConfinement,
  registerSettings,
  registerMachine,
  registerCoordination,
  registerHub,
  registerAccess,
  registerCompletion,
];

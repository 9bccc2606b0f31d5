import type { Register } from "../base/cli/cli";
import { registerJobs } from "../delivery/jobs/commands";
import { registerPulls } from "../delivery/pulls/commands";
import { registerTrain } from "../delivery/train/commands";
import { herdCommands } from "../herd/commands/register";
import { registerConfinement } from "../herd/confinement/commands";
import { registerCoordination } from "../herd/coordination/commands";
import { registerHub } from "../hub/commands";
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
  registerConfinement,
  registerSettings,
  registerMachine,
  registerCoordination,
  registerHub,
  registerAccess,
  registerCompletion,
];

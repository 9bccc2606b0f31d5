import type { Register } from "../../base/cli/cli";
import { registerHerdControl, registerSessionControl } from "./control";
import { registerEvents } from "./events";
import { registerHistory } from "./history";
import { registerNew } from "./new";
import { registerRead } from "./read";
import { registerRepoConfig } from "./repo-config";
import { registerSteer } from "./steer";
import { registerWait } from "./wait";
import { registerWorktree } from "./worktree";

export const herdCommands: Register[] = [
  registerNew,
  registerSteer,
  registerSessionControl,
  registerHerdControl,
  registerRead,
  registerWorktree,
  registerEvents,
  registerWait,
  registerHistory,
  registerRepoConfig,
];

import type { Clock } from "./clock";
import type { Db } from "./database";
import type { EventBus } from "./events";
import type { Presence } from "./presence";
import type { Settings } from "./settings";
import type { Env } from "./subprocess";

/** What the server hands to every feature. */
export interface Context {
  db: Db;
  events: EventBus;
  settings: Settings;
  clock: Clock;
  presence: Presence;
  /** The private folder that holds the database and all other state. */
  stateDir: string;
  /** The process's environment over that of `~/.shepherd/env`. */
  env: Env;
}

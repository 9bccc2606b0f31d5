export type * from "../src/upkeep/plugins/api.js";

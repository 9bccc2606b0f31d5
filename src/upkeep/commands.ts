import type { Register } from "../base/cli/cli";

export const registerUpkeep: Register = () => {};

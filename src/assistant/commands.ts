import type { Register } from "../base/cli/cli";

export const registerAssistant: Register = () => {};

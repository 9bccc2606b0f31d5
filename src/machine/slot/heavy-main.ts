// `heavy-main.ts <program> [args…]` tells a shim, by exiting with 0, that the command is heavy.
import { isHeavy } from "./heavy";

process.exit(isHeavy(process.argv.slice(2)) ? 0 : 1);

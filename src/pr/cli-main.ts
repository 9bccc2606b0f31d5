import { runCli } from "./cli/program";

// A classification rule that prints must not corrupt the result.
console.log = console.info = console.debug = console.error;
void runCli(process.argv.slice(2)).then((code) => process.exit(code));

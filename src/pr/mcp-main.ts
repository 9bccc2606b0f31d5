import { version } from "../base/version";

const [argument] = process.argv.slice(2);
if (argument === "--version" || argument === "-v") {
  console.log(version);
} else if (argument !== undefined) {
  console.log("Usage: pr-shepherd-mcp\n\nServes pr-shepherd's tools to an MCP client on stdin and stdout.");
  process.exitCode = argument === "--help" || argument === "-h" ? 0 : 64;
} else {
  // A classification rule that prints must not corrupt the protocol.
  console.log = console.info = console.debug = console.error;
  void import("./mcp").then(({ runPrShepherdMcpStdio }) => runPrShepherdMcpStdio());
}

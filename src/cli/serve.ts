import { packageRoot } from "../base/bundles";
import type { Register } from "../base/cli/cli";
import { toFault } from "../base/errors";

export const registerServe: Register = (program) => {
  program
    .commandsGroup("Server:")
    .command("serve")
    .summary("Run the server: the HUD, the API and the agents' ingress")
    .description(
      "Run the server: the HUD, the API and the agents' ingress. It is configured by SHEPHERD_* variables, from the environment or ~/.shepherd/env. Stopping it leaves agents running.",
    )
    .action(async () => {
      // A computed path keeps the server out of the CLI's bundle.
      const { serve }: typeof import("../server/main") = await import(`${packageRoot}/src/server/main.ts`);
      // Exit 1 whatever the cause: the other codes speak of a server's answer.
      await serve().catch((cause: unknown) => Promise.reject(new Error(toFault(cause).message, { cause })));
    });
};

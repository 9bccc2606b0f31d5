// The `./pr` export. It also runs on Node, so nothing that it reaches may need Bun.
import type { PrShepherd, PrShepherdOptions } from "./api";
import { Calls } from "./calls";
import { flatten } from "./suggestions/build";

export { PartialApplyError, PrShepherdValidationError } from "./calls";
export { createPrShepherdMcpServer, runPrShepherdMcpStdio } from "./mcp";

export function createPrShepherd(options: PrShepherdOptions = {}): PrShepherd {
  const calls = new Calls(options, false);
  const iterate = async (input: unknown = {}): Promise<unknown> => {
    const { result, delivered } = await calls.iterate(input);
    delivered();
    return result;
  };
  return {
    iterate: iterate as PrShepherd["iterate"],
    apply: (input) => calls.apply(input),
    buildSuggestionPatches: (input) => calls.patches(input),
    buildSuggestionPatch: async (input) => flatten(await calls.patch(input)),
  };
}

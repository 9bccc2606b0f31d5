import { load } from "./load.js";

export const {
  createPrShepherd,
  createPrShepherdMcpServer,
  runPrShepherdMcpStdio,
  PartialApplyError,
  PrShepherdValidationError,
} = load("src/pr/library.ts");

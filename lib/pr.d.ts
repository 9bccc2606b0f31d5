import type { Server } from "@modelcontextprotocol/sdk/server/index.js";
import type { OperationResult, PrShepherd, PrShepherdOptions } from "../src/pr/api.js";

export type * from "../src/pr/api.js";
export type * from "../src/pr/result.js";

export function createPrShepherd(options?: PrShepherdOptions): PrShepherd;
export function createPrShepherdMcpServer(options?: PrShepherdOptions): Server;
export function runPrShepherdMcpStdio(options?: PrShepherdOptions): Promise<void>;

/** The input was refused, and nothing was done. */
export class PrShepherdValidationError extends Error {}

/** An operation failed after those before it had been done. */
export class PartialApplyError extends Error {
  readonly failedIndex: number;
  readonly completed: OperationResult[];
}

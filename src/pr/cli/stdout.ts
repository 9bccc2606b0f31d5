import { writeSync } from "node:fs";
import { errorCode } from "../../base/errors";

/**
 * Returns once all of it is with the reader. Unlike `writeRaw` it throws when there is none, since exit code 0 would
 * say that the PR is ready.
 */
export function writeOut(text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      // A full pipe that its maker set not to block.
      if (errorCode(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}

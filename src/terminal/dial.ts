import { lstatSync } from "node:fs";
import { errorCode, errorMessage, Fault } from "../base/errors";
import { type Link, linkHandlers } from "./link";
import { type FromHost, PROTOCOL_VERSION, type ToHost } from "./protocol";

export type ServerLink = Link<FromHost, ToHost>;

export function unreachable(socketPath: string, reason: string, cause?: unknown): Fault {
  return new Fault(503, "terminal_unreachable", `The terminal at ${socketPath} cannot be reached: ${reason}`, {
    cause,
  });
}

/** Opens `link` to a host. False on proof that none is there: no file, or a socket that nothing listens on. */
export async function dial(socketPath: string, link: ServerLink): Promise<boolean> {
  try {
    const file = lstatSync(socketPath, { throwIfNoEntry: false });
    if (!file) return false;
    if (!file.isSocket()) throw new Error("it is not a socket.");
    await Bun.connect({ unix: socketPath, socket: linkHandlers(() => link) });
    return true;
  } catch (error) {
    if (errorCode(error) === "ECONNREFUSED") return false;
    if (errorCode(error) === "ENOENT" && !lstatSync(socketPath, { throwIfNoEntry: false })) return false;
    throw unreachable(socketPath, errorMessage(error), error);
  }
}

export function versionFault(version: number): Fault | null {
  if (version === PROTOCOL_VERSION) return null;
  const message = `This session's terminal speaks protocol ${version} and this server ${PROTOCOL_VERSION}. It runs on: use the version of Shepherd that started it.`;
  return new Fault(409, "terminal_version", message);
}

import { apiClient, type Output } from "../../src/base/api-client";
import { Fault } from "../../src/base/errors";
import type { Api } from "../../src/server/api";
import { storedCell } from "./cell";

export type Answer<Key extends keyof Api> = Output<Api[Key]>;

/** Scripts cannot see the login cookie. This spares each load a request to ask about it. */
export const loggedIn = storedCell("logged-in", false);

export const UNREACHABLE = "unreachable";

export const api = apiClient<Api>(async (path, init) => {
  const response = await fetch(path, init).catch((cause: unknown) => {
    throw new Fault(503, UNREACHABLE, "The server cannot be reached. Check that it runs, then try again.", { cause });
  });
  if (response.status === 401) loggedIn.set(false);
  return response;
});

export function socketUrl(path: string): string {
  return `${location.origin.replace(/^http/, "ws")}${path}`;
}

/** `crypto.randomUUID` is missing on a page served over plain HTTP. */
export function randomKey(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}

import { type ApiClient, apiClient } from "../src/base/api-client";
import type { Api } from "../src/server/api";

export interface Options {
  url: string;
  token: string;
}

export function readOptions(): Promise<Options> {
  return chrome.storage.local.get({ url: "http://127.0.0.1:7330", token: "" });
}

export function connect({ url, token }: Options): ApiClient<Api> {
  return apiClient<Api>(async (path, init) => {
    const headers = { ...init.headers, authorization: `Bearer ${token}` };
    // Without the HUD's cookie, which may do more than the token.
    const response = await fetch(url + path, { ...init, headers, credentials: "omit", redirect: "error" }).catch(() => {
      throw new Error(`${url} cannot be reached. Check that Shepherd runs there.`);
    });
    if (response.status === 401) throw new Error("The server rejects the token. Put a new one in the options.");
    return response;
  });
}

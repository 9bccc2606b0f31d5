// How the board talks to a hub: the server's, with the login cookie, or a lone one, with a token.
import { createContext, use, useCallback, useEffect, useState, useSyncExternalStore } from "react";
import { errorMessage, Fault, toFault } from "../../src/base/errors";
import type { Board } from "../../src/hub/board-wire";

const RETRY_MS = 1500;
/** A hub says something every 5 s, so a stream that is silent for this long is dead. */
const SILENCE_MS = 15_000;

export interface HubLink {
  /** What `HUB_URL` would be for an agent. */
  url: string;
  token?: string;
  /** The hub no longer takes the credential. */
  refused(): void;
}

export const HubContext = createContext<HubLink>({ url: "", refused() {} });

export async function ask(link: HubLink, key: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const [method, path] = key.split(" ");
  const headers = { "content-type": "application/json", ...(link.token && { authorization: `Bearer ${link.token}` }) };
  const response = await fetch(link.url + path, { method, headers, body: JSON.stringify(body), signal }).catch(
    (cause: unknown) => Promise.reject(new Fault(503, "unreachable", "The hub cannot be reached.", { cause })),
  );
  if (response.ok) return response;
  if (response.status === 401) link.refused();
  const refusal = await response.json().catch(() => null);
  throw new Fault(response.status, "refused", refusal?.error ?? `The hub answered ${response.status}.`);
}

/** `key` is like `"POST /workspaces"`. */
export function useCall(): <T>(key: string, body?: object) => Promise<T> {
  const link = use(HubContext);
  return useCallback(async (key, body) => (await ask(link, key, body)).json(), [link]);
}

export function useRead<T>(path: string): { data?: T; error?: string; reload(): void } {
  const call = useCall();
  const [round, setRound] = useState(0);
  const [result, setResult] = useState<{ path: string; data?: T; error?: string }>();
  useEffect(() => {
    let wanted = true;
    call<T>(`GET ${path}`).then(
      (data) => wanted && setResult({ path, data }),
      (error: unknown) => wanted && setResult({ path, error: errorMessage(error) }),
    );
    return () => void (wanted = false);
  }, [call, path, round]);
  return { ...(result?.path === path && result), reload: useCallback(() => setRound((n) => n + 1), []) };
}

function onVisibility(listener: () => void): () => void {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

async function readStream(
  link: HubLink,
  path: string,
  ended: AbortSignal,
  show: (board: Board) => void,
): Promise<void> {
  const silent = new AbortController();
  const watchdog = (): ReturnType<typeof setTimeout> => setTimeout(() => silent.abort(), SILENCE_MS);
  let timer = watchdog();
  try {
    const response = await ask(link, `GET ${path}`, undefined, AbortSignal.any([ended, silent.signal]));
    const reader = response.body?.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader?.read(); chunk && !chunk.done; chunk = await reader?.read()) {
      clearTimeout(timer);
      timer = watchdog();
      const events = (rest + chunk.value).split("\n\n");
      rest = events.pop() ?? "";
      const start = "event: board\ndata: ";
      const newest = events.findLast((event) => event.startsWith(start));
      if (newest) show(JSON.parse(newest.slice(start.length)));
    }
  } finally {
    clearTimeout(timer);
  }
}

/** A workspace as it stands. While `problem` is set, `board` is the last that was known. */
export function useBoard(workspaceId: string): { board?: Board; problem?: string } {
  const link = use(HubContext);
  const [state, setState] = useState<{ board?: Board; problem?: string }>({});
  // A browser has only six connections for a host, so a hidden tab gives its own back.
  const isVisible = useSyncExternalStore(onVisibility, () => document.visibilityState === "visible");
  useEffect(() => {
    if (!isVisible) return;
    const ended = new AbortController();
    let retry: ReturnType<typeof setTimeout>;
    async function listen(): Promise<void> {
      const path = `/workspaces/${workspaceId}/events`;
      const fault = await readStream(link, path, ended.signal, (board) => setState({ board })).catch(toFault);
      if (ended.signal.aborted) return;
      const problem = fault?.code === "refused" ? fault.message : "The hub does not answer.";
      setState(({ board }) => ({ board, problem }));
      retry = setTimeout(listen, RETRY_MS);
    }
    void listen();
    return () => {
      ended.abort();
      clearTimeout(retry);
    };
  }, [link, workspaceId, isVisible]);
  return state;
}

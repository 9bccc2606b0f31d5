import { useCallback, useEffect, useEffectEvent, useRef, useState } from "react";
import type { Input } from "../../src/base/api-client";
import { type Fault, toFault } from "../../src/base/errors";
import type { Api } from "../../src/server/api";
import { type Answer, api } from "./api";
import { useCell } from "./cell";
import { epoch } from "./connection";

export interface Resource<T> {
  /** Undefined until the first answer for this input. It stays while a reload is under way. */
  data: T | undefined;
  error: Fault | undefined;
  /** Calls made while a request is under way cause one more request after it. */
  reload(): void;
}

type Getter = Extract<keyof Api, `GET ${string}`>;

/** Reads a route, again when `input` changes and after each reconnect. A null `input` reads nothing. */
export function useApi<Key extends Getter>(key: Key, input: Input<Key, Api[Key]> | null): Resource<Answer<Key>> {
  const identity = input && JSON.stringify([key, input]);
  const snapshot = useCell(epoch);
  const [result, setResult] = useState<{ identity: string; data?: Answer<Key>; error?: Fault }>();
  const request = useRef<() => void>(undefined);
  const read = useEffectEvent((signal: AbortSignal) =>
    (api.call as (key: Key, input: unknown) => Promise<Answer<Key>>)(key, { ...input, signal }),
  );

  useEffect(() => {
    if (identity === null) return;
    const ended = new AbortController();
    let wanted = 0;
    request.current = async () => {
      if (wanted++ > 0) return;
      while (wanted > 0 && !ended.signal.aborted) {
        wanted = 1;
        const outcome = await read(ended.signal).then(
          (data) => ({ data }),
          (error: unknown) => ({ error: toFault(error) }),
        );
        if (!ended.signal.aborted) setResult({ identity, ...outcome });
        wanted--;
      }
    };
    request.current();
    return () => ended.abort();
  }, [identity, snapshot]);

  const current = result?.identity === identity ? result : undefined;
  return { data: current?.data, error: current?.error, reload: useCallback(() => request.current?.(), []) };
}

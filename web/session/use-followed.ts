import { useEffect, useState } from "react";
import type { Events } from "../../src/base/events";
import { onFrame } from "../data/connection";
import type { Resource } from "../data/use-api";

/** Reads a resource again whenever the session has this event. A reload that fails keeps what is on screen. */
export function useFollowed<T>(
  resource: Resource<T>,
  id: string,
  name: keyof Events & `session:${string}`,
): Resource<T> {
  const { data, error, reload } = resource;
  useEffect(
    () => onFrame((frame) => frame.event === name && "id" in frame.data && frame.data.id === id && reload()),
    [id, name, reload],
  );
  const [last, setLast] = useState(data);
  if (!error && data !== last) setLast(data);
  return { data: error ? last : data, error, reload };
}

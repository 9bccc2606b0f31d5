import type { ReactNode } from "react";

/** A `Section` of Settings, on the page for this device. */
export function Notifications(): ReactNode {
  return null;
}

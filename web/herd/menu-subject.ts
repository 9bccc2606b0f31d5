import type { Block } from "../../src/herd/wire";

/** What a menu is about, such as the command that wants permission. */
export function menuSubject({ tail }: Block): string {
  return tail.join("\n");
}

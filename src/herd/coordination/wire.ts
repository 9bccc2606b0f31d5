import { z } from "zod";

export const Conflict = z.object({
  a: z.string().describe("A session's designation"),
  b: z.string().describe("Another's, or `base`"),
  files: z.array(z.string()),
});
export type Conflict = z.infer<typeof Conflict>;

declare module "../../base/events" {
  interface Events {
    /** All conflicts that now stand. */
    "conflicts:changed": { conflicts: Conflict[] };
  }
}

import type { z } from "zod";
import { Fault } from "./errors";

/** Parses input from outside. A refusal names `what` it was, and each field with what is wrong with it. */
export function validate<Schema extends z.ZodType>(schema: Schema, value: unknown, what: string): z.output<Schema> {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues
    .slice(0, 5)
    .map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  throw new Fault(400, "invalid_input", `${what}: ${problems.join("; ")}`);
}

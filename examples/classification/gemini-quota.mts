// Hides and minimizes Gemini's notice that it has run out of reviews for the day.
import type { ClassifyRule } from "shepherd/classify";

const rule: ClassifyRule = ({ author, body }) =>
  author === "gemini-code-assist" && /reached your daily quota limit/i.test(body)
    ? { suppress: true, autoResolve: true, reason: "quota notice" }
    : null;
export default rule;

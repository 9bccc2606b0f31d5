// Hides and minimizes CodeRabbit's notices that it did not review. Its findings still show.
import type { ClassifyRule } from "shepherd/classify";

const NOTICE = /^\W*(Reviews paused|Review skipped|Rate limit exceeded)\s*$/im;

const rule: ClassifyRule = ({ kind, author, body }) =>
  kind === "pr-comment" && author === "coderabbitai" && NOTICE.test(body)
    ? { suppress: true, autoResolve: true, reason: "no review in it" }
    : null;
export default rule;

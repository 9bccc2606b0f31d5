import { truncate } from "../../base/text";
import type { IssueRef, NewTask } from "../../herd/wire";

export function refOf({ number, url, title, body }: IssueRef): IssueRef {
  return { number, url, title: truncate(title, 500), body: truncate(body, 100_000) };
}

/** The task that an issue becomes. Its prompt is our own words; the issue's follow it as data. */
export function issueTask(repoPath: string, issue: IssueRef): NewTask {
  const prompt = `Resolve issue #${issue.number}, and deliver the change as a pull request.`;
  return { repoPath, prompt, name: `${issue.number} ${issue.title}`.slice(0, 200), issueRef: refOf(issue) };
}

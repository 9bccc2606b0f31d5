import { designation, type SessionRecord } from "./record";

/** What every task agent is told of its surroundings. */
export function sessionInstructions(record: SessionRecord): string {
  return [
    `You are ${designation(record)}, one of several agents that Shepherd runs at once.`,
    `Your git worktree is your own, on the branch ${JSON.stringify(record.branch)}, made from ${JSON.stringify(record.baseBranch)}.`,
    "Work only there, and commit on that branch. Other worktrees and the main checkout belong to others.",
    "The operator may be away. When you need a decision, end your turn with the question.",
    "The `shepherd` command and the shepherd-cli skill let you see the other sessions and start sub-tasks.",
  ].join("\n");
}

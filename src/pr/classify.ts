// The `./classify` export: what a file in `.pr-shepherd/classification/` is given and may answer.

export interface ClassifyItem {
  kind: "review-thread" | "pr-comment" | "review-summary" | "changes-requested";
  id: string;
  author: string;
  authorType: "User" | "Bot" | "Unknown";
  authorAssociation?: string;
  /** Of a thread, its first comment. */
  body: string;
  url?: string;
  path?: string;
}

export interface ClassifyAction {
  /** Hide the item, and let it block nothing. */
  suppress?: boolean;
  /** Resolve the thread, or minimize the comment or summary. Never dismisses a review. */
  autoResolve?: boolean;
  /** Goes to the debug log. */
  reason?: string;
}

export type ClassifyRule = (item: ClassifyItem) => ClassifyAction | null | undefined;

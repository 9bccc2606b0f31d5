// The seam between Shepherd and a forge's issues, as `Forge.issues`. A read that fails throws; it never answers "none".
import type { Author, Check, PrHeader } from "../facts";

/** Another issue that one points to. */
export interface Link {
  number: number;
  isOpen: boolean;
  /** `owner/name` when it is in another repository. */
  foreignRepo: string | null;
}

export interface Issue {
  id: string;
  number: number;
  title: string;
  body: string;
  url: string;
  isOpen: boolean;
  labels: string[];
  createdAt: number;
  assignees: string[];
  author: Author;
  /** The forge's own sub-issues, in their order. */
  subIssues: Link[];
  /** Null where the forge tells it only through `blockers`. */
  blockedBy: Link[] | null;
}

export interface Listing {
  /** Whose token it is. */
  viewer: string;
  /** Newest first. `hasOpenPr`: a pull request is open that closes it. */
  issues: (Issue & { hasOpenPr: boolean })[];
  /** Of all that match, which may be more than were asked for. */
  total: number;
}

/** An issue with what it takes to judge who wrote its text. */
export interface History {
  issue: Issue;
  /** OWNER, MEMBER, COLLABORATOR, NONE and so on; null where the forge has no such notion. */
  authorAssociation: string | null;
  /** By label in lower case: when it was last put on. */
  labelledAt: Map<string, number>;
  /** Of the title or the body. Where the forge keeps no record, the latest that the author could have made one. */
  edits: { login: string; at: number }[];
}

export interface Overview {
  openIssues: number;
  openPrs: PrHeader[];
  /** Of the default branch. Null when nothing reported. */
  ciStatus: "success" | "failure" | "pending" | null;
}

export interface Issues {
  readonly webUrl: string;

  /** Open issues, never pull requests. */
  list(options: { label?: string; limit: number }): Promise<Listing>;
  /** In the order asked for, with null for a number that is not an issue. */
  read(numbers: number[]): Promise<(Issue | null)[]>;
  blockers(issue: Issue): Promise<Link[]>;
  history(number: number): Promise<History>;
  overview(): Promise<Overview>;
  /** The newest pull requests that were merged into a branch. */
  mergedInto(branch: string): Promise<PrHeader[]>;

  create(issue: { title: string; body: string }): Promise<Issue>;
  /** It makes the label if the repository lacks it. All writes from here on are safe to repeat. */
  addLabel(number: number, label: string): Promise<void>;
  removeLabel(number: number, label: string): Promise<void>;
  close(number: number): Promise<void>;
  /** Makes them sub-issues that block each other, where the forge has sub-issues. */
  adopt(parent: number, children: { number: number; blockedBy: number[] }[]): Promise<void>;
  /** A branch that exists is left as it is. */
  createBranch(name: string, from: string): Promise<void>;
  /** Runs the failed jobs again. False if the forge cannot. */
  rerun(checks: Check[]): Promise<boolean>;
}

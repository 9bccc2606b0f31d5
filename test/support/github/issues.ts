// The stand-in's issues.
//
//   const issue = addIssue(github.repo(), { title: "Crash", labels: ["bug"] });   // change `issue` at will
import { closedBy } from "../../../src/forge/issues/references";
import { type Actor, type Repo, type State, VIEWER } from "./state";
import { Refusal } from "./refusal";

export interface IssueSpec {
  number: number;
  title: string;
  body: string;
  state: "OPEN" | "CLOSED";
  author: Actor;
  association: string;
  labels: string[];
  /** When a label was put on; by default when the issue was made. */
  labelledAt: Record<string, number>;
  assignees: string[];
  createdAt: number;
  subIssues: number[];
  blockedBy: number[];
  edits: { login: string; at: number; of: "body" | "title" }[];
}

const kept = new WeakMap<Repo, { issues: Map<number, IssueSpec>; labels: Set<string> }>();
const keptOf = (repo: Repo) => kept.get(repo) ?? kept.set(repo, { issues: new Map(), labels: new Set() }).get(repo)!;
const iso = (time: number) => new Date(time).toISOString();

export const issuesOf = (repo: Repo) => keptOf(repo).issues;

/** They are numbered from 1, and pull requests from 42. */
export function addIssue(repo: Repo, spec: Partial<IssueSpec> = {}) {
  const number = spec.number ?? issuesOf(repo).size + 1;
  const issue: IssueSpec = {
    number,
    title: `Issue ${number}`,
    body: "",
    state: "OPEN",
    author: { login: VIEWER },
    association: "OWNER",
    labels: [],
    labelledAt: {},
    assignees: [],
    createdAt: Date.UTC(2026, 11, 1) + number * 60_000,
    subIssues: [],
    blockedBy: [],
    edits: [],
    ...spec,
  };
  issuesOf(repo).set(number, issue);
  for (const label of issue.labels) keptOf(repo).labels.add(label);
  return issue;
}

function find(repo: Repo, number: number) {
  const issue = issuesOf(repo).get(number);
  if (!issue) throw new Refusal("NOT_FOUND", `Could not resolve to an Issue with the number of ${number}.`);
  return issue;
}

function view(repo: Repo, issue: IssueSpec) {
  const links = (numbers: number[]) => () => numbers.map((number) => view(repo, find(repo, number)));
  const edits = (of: string) => issue.edits.filter((edit) => edit.of === of);
  const user = (login: string) => ({ __typename: "User", login });
  const timeline = {
    LABELED_EVENT: () =>
      issue.labels.map((name) => ({
        __typename: "LabeledEvent",
        createdAt: iso(issue.labelledAt[name] ?? issue.createdAt),
        label: { name },
      })),
    RENAMED_TITLE_EVENT: () =>
      edits("title").map(({ login, at }) => ({
        __typename: "RenamedTitleEvent",
        createdAt: iso(at),
        actor: user(login),
      })),
  };
  return {
    id: `I_${repo.name}#${issue.number}`,
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    url: `https://github.com/${repo.name}/issues/${issue.number}`,
    createdAt: iso(issue.createdAt),
    repository: { nameWithOwner: repo.name },
    author: { __typename: issue.author.type ?? "User", login: issue.author.login },
    authorAssociation: issue.association,
    labels: issue.labels.map((name) => ({ name })),
    assignees: issue.assignees.map(user),
    subIssues: links(issue.subIssues),
    blockedBy: links(issue.blockedBy),
    closedByPullRequestsReferences: () =>
      repo.prs.filter((pr) => pr.state !== "CLOSED" && closedBy(pr.body, repo.name).includes(issue.number)),
    userContentEdits: () =>
      edits("body")
        .map(({ login, at }) => ({ editedAt: iso(at), editor: user(login) }))
        .toReversed(),
    timelineItems: ({ itemTypes }) => itemTypes.flatMap((type: keyof typeof timeline) => timeline[type]()),
  };
}

/** Further fields of a Repository. */
export function issueViews(repo: Repo, commit: (oid: string) => object | null) {
  const ref = (branch: string) => {
    const oid = repo.branches[branch];
    return oid ? { target: commit(oid) ?? { __typename: "Commit", oid } } : null;
  };
  return {
    issue: ({ number }) => view(repo, find(repo, number)),
    issues: ({ states, labels }) =>
      [...issuesOf(repo).values()]
        .filter(
          (issue) => states.includes(issue.state) && (labels?.some((it: string) => issue.labels.includes(it)) ?? true),
        )
        .sort((a, b) => b.createdAt - a.createdAt)
        .map((issue) => view(repo, issue)),
    label: ({ name }) => (keptOf(repo).labels.has(name) ? { id: `L_${name}` } : null),
    ref: ({ qualifiedName }) => ref(qualifiedName.replace("refs/heads/", "")),
    defaultBranchRef: () => ref("main"),
  };
}

export function issueMutations(state: State) {
  const repoOf = (id: string) => state.repo(/^[RI]_([^#]+)/.exec(id)?.[1]);
  const issueOf = (id: string) => find(repoOf(id), Number(id.split("#")[1]));
  const addOnce = (list: number[], id: string) => {
    if (list.includes(issueOf(id).number)) throw new Refusal("UNPROCESSABLE", "Target issue has already been taken");
    list.push(issueOf(id).number);
  };
  return {
    createIssue({ repositoryId, title, body }) {
      const repo = repoOf(repositoryId);
      return { issue: view(repo, addIssue(repo, { title, body, createdAt: state.now() })) };
    },
    createLabel({ repositoryId, name }) {
      keptOf(repoOf(repositoryId)).labels.add(name);
      return { label: { id: `L_${name}` } };
    },
    addLabelsToLabelable({ labelableId, labelIds: [id] }) {
      const [issue, name] = [issueOf(labelableId), id.slice(2)];
      if (issue.labels.includes(name)) return;
      issue.labels.push(name);
      issue.labelledAt[name] = state.now();
    },
    removeLabelsFromLabelable({ labelableId, labelIds }) {
      const issue = issueOf(labelableId);
      issue.labels = issue.labels.filter((name) => !labelIds.includes(`L_${name}`));
    },
    closeIssue({ issueId }) {
      issueOf(issueId).state = "CLOSED";
    },
    addSubIssue: ({ issueId, subIssueId }) => addOnce(issueOf(issueId).subIssues, subIssueId),
    addBlockedBy: ({ issueId, blockingIssueId }) => addOnce(issueOf(issueId).blockedBy, blockingIssueId),
    createRef({ repositoryId, name, oid }) {
      const repo = repoOf(repositoryId);
      repo.branches[name.replace("refs/heads/", "")] = oid;
      repo.git?.createRef(name, oid);
    },
  };
}

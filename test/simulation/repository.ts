// Git, in which a tree is a set of named changes and a merge is their union.
import type { World } from "./world";

export interface Commit {
  id: string;
  changes: Set<string>;
  tree: string;
  /** The task whose branch it is on. */
  author: string | undefined;
  /** With itself. */
  history: Set<string>;
  /** Of a train's commit: the tree after each member. */
  stages: string[];
}

export class Repository {
  readonly commits = new Map<string, Commit>();
  /** As the forge has them. */
  readonly branches = new Map<string, Commit>();
  /** Pairs of changes to the same lines. */
  readonly overlaps: [string, string][] = [];
  /** The checks fail on a tree that has all of `causes` and not `cure`. */
  readonly faults: { causes: string[]; cure: string }[] = [];

  constructor(private readonly world: World) {
    this.branches.set("main", this.commit([]));
  }

  get main() {
    return this.branches.get("main") as Commit;
  }

  get(id: string) {
    return this.commits.get(id) as Commit;
  }

  commit(parents: Commit[], added: Iterable<string> = [], author = parents[0]?.author): Commit {
    const id = `c${this.commits.size}`;
    const changes = new Set([...parents.flatMap((parent) => [...parent.changes]), ...added]);
    const history = new Set([id, ...parents.flatMap((parent) => [...parent.history])]);
    const commit = { id, author, changes, history, tree: `tree:${[...changes].sort()}`, stages: [] };
    this.commits.set(id, commit);
    return commit;
  }

  /** A side that holds both changes has resolved their conflict. */
  conflicts({ changes: ours }: Commit, { changes: theirs }: Commit) {
    const apart = (a: string, b: string) => ours.has(a) && !ours.has(b) && theirs.has(b) && !theirs.has(a);
    return this.overlaps.some(([a, b]) => apart(a, b) || apart(b, a));
  }

  faultsOf(changes: Set<string>) {
    return this.faults.filter(({ causes, cure }) => causes.every((it) => changes.has(it)) && !changes.has(cure));
  }

  assemble(onto: string, tickets: { id: string; number: number; head: string }[]) {
    const base = this.get(onto);
    const members: ((typeof tickets)[number] & { tree: string })[] = [];
    const conflicts = tickets.filter(({ head }) => this.conflicts(base, this.get(head)));
    let top = this.commit([base]);
    for (const ticket of tickets) {
      if (this.conflicts(top, this.get(ticket.head))) {
        this.world.say("kept apart", ticket.id);
        continue;
      }
      top = this.commit([top, this.get(ticket.head)]);
      members.push({ ...ticket, tree: top.tree });
    }
    top.stages = members.map(({ tree }) => tree);
    return {
      branch: `shepherd/train-${top.id}`,
      commit: top.id,
      members,
      conflicts: conflicts.map((ticket) => ({ ...ticket, files: ["shared.txt"] })),
      level: members[0] !== undefined && this.get(members[0].head).history.has(onto),
    };
  }
}

// What every forge must do. Each forge's test file runs these cases with its own way of setting the scene.
import { expect, test } from "bun:test";
import { PrWatcher } from "../../src/forge/watcher";
import type { Forge } from "../../src/forge/types";
import { fakeClock } from "../support/clock";
import { until } from "../support/until";

/** What other people and machines do to a repository whose default branch is main. */
export interface World {
  forge: Forge;
  /** The same repository, through a token that the forge does not know. */
  withWrongToken(): Promise<Forge>;
  /** Pushes a commit that adds `file`, making the branch if need be, and gives the commit. */
  push(branch: string, file: string): Promise<string>;
  report(commit: string, name: string, state: "pending" | "success" | "failure"): Promise<void>;
  /** As `reviewer`, who has write access, asks for changes with a comment on line 2 of `file`. */
  requestChanges(number: number, file: string, comment: string): Promise<void>;
}

const AWKWARD_TEXT = 'Say "hi" \\ { $x } — naïve 🐑\n\n```\n"""\n```';

/** A forge that is not `hosted` has no other people, outside checks or tokens, and its world needs only `push`. */
export function forgeContract(world: () => World, { hosted = true } = {}) {
  const whenHosted = hosted ? test : () => {};
  let count = 0;
  async function openPr(options: { draft?: boolean } = {}) {
    const { forge, push } = world();
    const [branch, file] = [`topic/${++count}`, `file-${count}.txt`];
    const head = await push(branch, file);
    const pr = await forge.createPr({
      title: `Topic ${count}`,
      body: AWKWARD_TEXT,
      head: branch,
      base: "main",
      ...options,
    });
    return { ...world(), pr, branch, file, head };
  }
  const settled = (forge: Forge, number: number) =>
    until("it is mergeable", async () => (await forge.readMergeability(number)).mergeable === "MERGEABLE");

  test("a new PR can be found, read, edited, discussed and closed", async () => {
    const { forge, pr, branch, file, head } = await openPr();
    expect(pr).toMatchObject({
      state: "OPEN",
      isDraft: false,
      body: AWKWARD_TEXT,
      headRefName: branch,
      headRefOid: head,
    });
    expect(pr.url).toBe(forge.prUrl(pr.number));
    expect((await forge.findOpenPr(branch))?.id).toBe(pr.id);
    expect(await forge.findOpenPr("no-such-branch")).toBeNull();
    expect(await forge.listFiles(pr.number)).toEqual([{ path: file, viewed: false }]);

    await forge.editPr(pr, { body: `${AWKWARD_TEXT}\nMore.` });
    await forge.addComment(pr, AWKWARD_TEXT);
    await settled(forge, pr.number);
    expect(await forge.readPr(pr.number)).toMatchObject({
      title: pr.title,
      body: `${AWKWARD_TEXT}\nMore.`,
      baseRefName: "main",
      commitCount: 1,
      viewer: { permission: "ADMIN", canUpdate: true, canAdminister: true },
      comments: [{ body: AWKWARD_TEXT, viewerDidAuthor: true, author: { type: "User" } }],
      checks: [],
      threads: [],
      rules: { isProtected: false, requiredChecks: [] },
    });

    await forge.closePr(pr);
    expect(await forge.readPr(pr.number)).toMatchObject({ state: "CLOSED", comments: [] });
    expect((await forge.listOpenPrs()).map(({ id }) => id)).not.toContain(pr.id);
  });

  test("a draft is not taken for a conflict, and can be marked ready", async () => {
    const { forge, pr } = await openPr({ draft: true });
    expect(await forge.readPr(pr.number)).toMatchObject({
      isDraft: true,
      mergeable: "MERGEABLE",
      lifecycleChangedAt: null,
    });
    await forge.setDraft(pr, false);
    const ready = await forge.readPr(pr.number);
    expect(ready).toMatchObject({ isDraft: false, title: `Topic ${count}` });
    expect(ready.lifecycleChangedAt).toBeNumber();
  });

  whenHosted("checks are the latest of each name, and those of the head alone", async () => {
    const { forge, pr, head, branch, push, report } = await openPr();
    await report(head, "unit", "pending");
    await report(head, "unit", "failure");
    await report(head, "lint", "success");
    await report(head, "slow", "pending");
    const { checks } = await forge.readPr(pr.number);
    expect(checks.map(({ name, status, conclusion }) => [name, status, conclusion])).toEqual([
      ["unit", "COMPLETED", "FAILURE"],
      ["lint", "COMPLETED", "SUCCESS"],
      ["slow", "PENDING", null],
    ]);
    const next = await push(branch, "later.txt");
    expect(await forge.readPr(pr.number)).toMatchObject({ headRefOid: next, checks: [] });
    expect(await forge.readChecks(head)).toEqual(checks);
  });

  whenHosted("a reply joins its thread once, and each mutation has its own outcome", async () => {
    const { forge, pr, file, requestChanges } = await openPr();
    await requestChanges(pr.number, file, "Rename this.");
    const { threads, reviews } = await forge.readPr(pr.number);
    expect(reviews).toMatchObject([
      { state: "CHANGES_REQUESTED", author: { login: "reviewer" }, commitOid: pr.headRefOid },
    ]);
    expect(threads).toMatchObject([
      {
        path: file,
        line: 2,
        isResolved: false,
        reviewId: reviews[0].id,
        comments: [{ body: "Rename this.", viewerDidAuthor: false }],
      },
    ]);
    const { id, viewerCanResolve } = threads[0];
    expect(viewerCanResolve).toBe(forge.capabilities.resolveThreads);

    const reply = { kind: "reply", id, body: `<!-- marker -->\n${AWKWARD_TEXT}` } as const;
    const lost = { kind: "reply", id: "no-such-thread", body: "Hello" } as const;
    const resolve = { kind: "resolve", id } as const;
    const dismiss = { kind: "dismiss", id: reviews[0].id, message: "Fixed." } as const;
    const result = await forge.mutateReviews(pr.number, [reply, lost, resolve, dismiss]);
    expect(result.done).toEqual(viewerCanResolve ? [reply, resolve, dismiss] : [reply, dismiss]);
    expect(result.failed.map(({ item }) => item)).toEqual(viewerCanResolve ? [lost] : [lost, resolve]);
    expect((await forge.mutateReviews(pr.number, [reply])).done).toEqual([reply]);

    const after = await forge.readPr(pr.number);
    expect(after.threads).toMatchObject([
      {
        id,
        isResolved: viewerCanResolve,
        comments: [{ body: "Rename this." }, { body: reply.body, viewerDidAuthor: true }],
      },
    ]);
    expect(after.reviews[0].state).toBe("DISMISSED");
  });

  test("only the judged head is merged, and a repeat finds it merged", async () => {
    const { forge, pr, head, branch, push } = await openPr();
    const next = await push(branch, "unjudged.txt");
    await expect(forge.merge(pr, { headOid: head })).rejects.toMatchObject({ code: "forge_head_moved" });
    await expect(forge.updateBranch(pr)).rejects.toMatchObject({ code: "forge_head_moved" });
    expect((await forge.readHeader(pr.number)).state).toBe("OPEN");

    const unlessBusy = (error) => (error.code === "forge_unavailable" ? null : Promise.reject(error));
    const outcome = await until("it merges", () => forge.merge(pr, { headOid: next }).catch(unlessBusy));
    const merged = await forge.readPr(pr.number);
    expect(merged).toMatchObject({
      state: "MERGED",
      headRefOid: next,
      mergeCommitOid: expect.stringMatching(/^\w{40}$/),
    });
    expect(outcome).toEqual({ state: "merged", commitOid: merged.mergeCommitOid });
    expect(await forge.merge(pr, { headOid: next })).toEqual(outcome);
  });

  whenHosted("the watcher sees a check's result, a review and a push", async () => {
    const { forge, pr, head, branch, file, push, report, requestChanges } = await openPr();
    await report(head, "unit", "pending");
    await settled(forge, pr.number);
    const watcher = new PrWatcher({ clock: fakeClock() });
    const read = async () => (await watcher.read(forge, [pr.number]))[0];
    await read();
    await read();
    await report(head, "unit", "success");
    expect((await read()).checks).toMatchObject([{ conclusion: "SUCCESS" }]);
    await requestChanges(pr.number, file, "One more thing.");
    expect((await read()).threads).toHaveLength(1);
    const next = await push(branch, "more.txt");
    expect((await read()).headRefOid).toBe(next);
  });

  whenHosted("permissions are read", async () => {
    expect(await world().forge.readPermission("reviewer")).toBe("WRITE");
    expect(await world().forge.readPermission("nobody-at-all")).toBeNull();
  });

  test("a failed read is an error with a code", async () => {
    const { forge, withWrongToken } = world();
    await expect(forge.readPr(9999)).rejects.toMatchObject({ code: "forge_not_found" });
    await expect(forge.readChecks("f".repeat(40))).rejects.toMatchObject({ code: "forge_not_found" });
    expect(await forge.probe([{ repo: forge.repo, number: 9999 }])).toEqual([null]);
    if (hosted) await expect((await withWrongToken()).readPr(1)).rejects.toMatchObject({ code: "forge_auth" });
  });
}

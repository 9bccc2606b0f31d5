import { type Command, Option } from "commander";
import { REPO_FLAG, repoArgument } from "../../base/cli/arguments";
import type { Register } from "../../base/cli/cli";
import { usage } from "../../base/cli/exit";
import { table } from "../../base/cli/output";
import { errorCode, Fault } from "../../base/errors";
import { designations, findSession, SESSION_ARGUMENT } from "../../herd/commands/lookup";
import type { HerdApi } from "../../herd/routes";
import type { PullsApi } from "./feature";
import type { MergeOptions, OpenOptions } from "./wire";

type Api = HerdApi & PullsApi;

interface MergeFlags extends Pick<MergeOptions, "method"> {
  keepBranch?: boolean;
  takeover?: boolean;
}

function withMergeFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--method <method>", "by default that of forges.json, else squash").choices([
        "merge",
        "squash",
        "rebase",
      ]),
    )
    .option("--keep-branch", "do not delete the head branch")
    .option("--takeover", "merge although another person is responsible");
}

function suggestTakeover(error: unknown): never {
  if (!(error instanceof Fault) || error.code !== "merge_confirm_required") throw error;
  throw new Fault(error.status, error.code, `${error.message} Add --takeover to do so.`);
}

export const registerPulls: Register = (program, cli) => {
  program.commandsGroup("Reviews and merge:");
  const onSession = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument(...SESSION_ARGUMENT);
  const open = async (reference: string) => {
    const { api } = await cli.connect<Api>("full");
    const session = await findSession(api, reference);
    return { api, desig: session.desig, params: { id: session.id } };
  };

  onSession("pr", "Push a session's commits, and open its pull request unless it has one")
    .option("--title <text>", "by default the subject of the first commit")
    .option("--body <text>", "by default made from the commit messages")
    .option("--draft", "open it as a draft")
    .action(async (reference: string, body: OpenOptions) => {
      const { api, desig, params } = await open(reference);
      const pr = await api.call("POST /api/sessions/:id/git/pr", { params, body });
      cli.print(pr, () => `${desig} has #${pr.number} at ${pr.headSha.slice(0, 8)}: ${pr.url || pr.title}`);
    });

  onSession("review-pr", "Have the critic review a session's pull request now").action(async (reference: string) => {
    const { api, desig, params } = await open(reference);
    const result = await api.call("POST /api/sessions/:id/review-pr", { params });
    cli.print(result, () => [`${desig}: ${result.status}`, result.reason].filter(Boolean).join(". "));
  });

  program
    .command("reviews")
    .description("List the critic's reviews that are under way")
    .action(async () => {
      const { api } = await cli.connect<Api>("read");
      const [reviews, sessions] = await Promise.all([
        api.call("GET /api/reviews/inflight"),
        api.call("GET /api/sessions"),
      ]);
      const name = designations(sessions);
      const rows = reviews.map(({ id, provider, model, effort }) => [name(id), provider, model, effort]);
      cli.print(reviews, () => table(["SESSION", "PROVIDER", "MODEL", "EFFORT"], rows, "No review is running."));
    });

  withMergeFlags(onSession("merge", "Merge a session's pull request, then archive the session")).action(
    async (reference: string, { method, keepBranch, takeover }: MergeFlags) => {
      const { api, desig, params } = await open(reference);
      const known = takeover ? (await api.call("GET /api/git"))[params.id] : undefined;
      const confirm = known && { headSha: known.headSha, baseRefName: known.baseRefName, ...known.mergeGate };
      const body = { method, deleteBranch: !keepBranch, confirm };
      const pr = await api.call("POST /api/sessions/:id/git/merge", { params, body }).catch(suggestTakeover);
      cli.print(pr, () => `merged #${pr.number} of ${desig} into ${pr.baseRefName}`);
    },
  );

  withMergeFlags(program.command("merge-pr").description("Merge a pull request by number, with or without a session"))
    .argument("<number>", "the pull request's number")
    .option(...REPO_FLAG)
    .action(async (given: string, flags: MergeFlags & { repo?: string }) => {
      if (!/^#?[1-9]\d{0,14}$/.test(given)) throw usage(`"${given}" is not the number of a pull request.`);
      const connection = await cli.connect<Api>("full");
      const [repo, number] = [await repoArgument(flags.repo), Number(given.replace("#", ""))];
      const merge = (confirm?: unknown) =>
        connection.api.call("POST /api/prs/merge", {
          body: { repo, number, method: flags.method, deleteBranch: !flags.keepBranch, confirm },
        });
      await merge().catch((error: unknown) => {
        if (!flags.takeover || errorCode(error) !== "merge_confirm_required") return suggestTakeover(error);
        const { gate, headSha, baseRefName } = (error as Fault).details;
        return merge({ headSha, baseRefName, ...(gate as object) });
      });
      cli.print({ ok: true, repo, number }, () => `merged #${number}`);
    });
};

// A server whose repositories are on the GitHub stand-in.
import { hostOnGitHub } from "../support/github/git";
import { startGitHub } from "../support/github/server";
import { startHerd } from "../support/herd";
import { pullHelpers } from "../support/pulls";
import { writeFiles } from "../support/scratch";
import { until } from "../support/until";

/** It starts in a fraction of a real agent's time, and commits a file when told "write <path>". */
const WRITER = String.raw`[writer]
command = ["sh", "-c", """state() { printf '\\033]7501;state=%s\\007' "$1"; }; state idle
while printf '> ' && read -r verb path; do
  state working
  [ "$verb" = write ] && mkdir -p "$(dirname "$path")" && echo done > "$path" && git add -A && git -c user.name=Agent -c user.email=agent@example.test commit -qm "Add $path"
  echo heard; state done
done"""]
prompt = "typed"
`;

export async function startIntake() {
  const github = startGitHub();
  const herd = await startHerd({ env: github.env });
  const { api } = herd;
  const pulls = pullHelpers(herd);
  writeFiles(herd.server.stateDir, { "agents.toml": WRITER });
  await api.call("PATCH /api/settings", { body: { defaultAgentProvider: "writer" } });

  /** A new repository, `owner/<name>`, whose checks pass unless `ci` says otherwise. */
  async function addRepo(
    name: string,
    ci = (_commit: string): { name: string; conclusion?: string }[] => [{ name: "test" }],
  ) {
    const path = await herd.addRepo(name);
    const hosted = hostOnGitHub(github, path, { name: `owner/${name}`, ci });
    const configure = (body: Record<string, unknown>) => pulls.configure(path, body);
    await configure({ criticEnabled: false });
    const status = async () => (await api.call("GET /api/drain")).find(({ repoPath }) => repoPath === path);
    const sessions = async () => (await api.call("GET /api/sessions")).filter(({ repoPath }) => repoPath === path);
    const sessionOf = (issue: number) =>
      until(`#${issue} has a session`, async () =>
        (await sessions()).find(({ issueNumber }) => issueNumber === issue),
      ).catch(async (error) =>
        Promise.reject(new Error(`${error}\n${JSON.stringify(await status())}\n${herd.server.log}`)),
      );
    return {
      ...hosted,
      path,
      configure,
      sessions,
      sessionOf,
      statusWhen: (reason: string) =>
        until(`the drain says ${reason}`, async () => [await status()].find((it) => it?.reason === reason)),
      /** Does the agent's part: a commit and a pull request. */
      async deliver(issue: number, file = `${issue}.txt`) {
        const { id } = await sessionOf(issue);
        await herd.rested(id);
        await herd.steer(id, `write ${file}`);
        await herd.rested(id);
        return { id, pr: await api.call("POST /api/sessions/:id/git/pr", { params: { id }, body: {} }) };
      },
    };
  }

  async function stop() {
    await herd.stop();
    github.stop();
  }
  return { github, herd, api, cli: herd.server.cli, addRepo, stop };
}

export type TestIntake = Awaited<ReturnType<typeof startIntake>>;

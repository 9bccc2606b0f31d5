// What a new task is chosen from: repositories, branches, agents and commands, and a repository's settings.
import { z } from "zod";
import { Fault } from "../base/errors";
import { route } from "../base/routes";
import type { Herd } from "./herd";
import { installedDefault } from "./sessions/choice";
import { repoAt } from "./sessions/create";
import { agentEnvironment } from "./sessions/environment";
import { stageUpload } from "./sessions/uploads";
import { repoRoot } from "./settings";
import { defaultBranch, listBranches, listRepos } from "./worktree/repos";
import { Branch } from "./worktree/wire";

const InRepo = z.object({ repo: z.string().min(1) });
const Values = z.record(z.string(), z.unknown());

export function catalogRoutes(herd: Herd) {
  const { settings } = herd.context;
  return {
    "GET /api/repos": route({
      summary: "The repositories below the root, most recently used first",
      scope: "read",
      agents: "any",
      response: z.object({
        repos: z.array(z.object({ path: z.string(), name: z.string(), lastUsedAt: z.number().nullable() })),
      }),
      async handle() {
        const [found, used] = await Promise.all([listRepos(settings.get(repoRoot)), herd.records.lastUseByRepo()]);
        const repos = found.map((repo) => ({ ...repo, lastUsedAt: used.get(repo.path) ?? null }));
        return { repos: repos.sort((a, b) => (b.lastUsedAt ?? 0) - (a.lastUsedAt ?? 0)) };
      },
    }),
    "GET /api/branches": route({
      summary: "A repository's branches",
      scope: "read",
      agents: "any",
      query: InRepo,
      response: z.object({ repoPath: z.string(), default: z.string(), branches: z.array(Branch) }),
      async handle({ query }) {
        const repoPath = await repoAt(herd, query.repo);
        const [byDefault, branches] = await Promise.all([defaultBranch(repoPath), listBranches(repoPath)]);
        return { repoPath, default: byDefault, branches };
      },
    }),
    "GET /api/agents": route({
      summary: "The agents, with the models and efforts of each that is installed",
      scope: "submit",
      agents: "any",
      response: z.array(
        z.object({
          id: z.string(),
          label: z.string(),
          path: z.string().nullable().describe("Null when it is not installed"),
          default: z.boolean(),
          models: z.array(z.object({ id: z.string(), label: z.string(), efforts: z.array(z.string()) })),
          efforts: z.array(z.string()),
        }),
      ),
      handle() {
        const env = agentEnvironment(herd.context);
        const byDefault = installedDefault(herd, env);
        const described = [...herd.providers().values()].map(async (provider) => {
          const path = provider.find(env);
          const catalog = path ? await provider.catalog(env) : { models: [], efforts: [] };
          return { id: provider.id, label: provider.label, path, default: provider.id === byDefault, ...catalog };
        });
        return Promise.all(described);
      },
    }),
    "GET /api/commands": route({
      summary: "The / commands that an agent has in a repository",
      scope: "full",
      query: InRepo.extend({ provider: z.string() }),
      response: z.array(z.object({ name: z.string(), description: z.string() })),
      handle: async ({ query }) =>
        herd.provider(query.provider).commands(await repoAt(herd, query.repo), agentEnvironment(herd.context)),
    }),
    "POST /api/uploads": route({
      summary: "Stage a file for 24 hours, from the multipart field `file`. Its path goes into `images`",
      scope: "submit",
      response: z.object({ path: z.string() }),
      status: 201,
      async handle({ request }) {
        const file = (await request.formData().catch(() => null))?.get("file");
        if (!(file instanceof File))
          throw new Fault(400, "invalid_input", "Send a multipart form with the field `file`.");
        return { path: await stageUpload(herd, file) };
      },
    }),
    "GET /api/repo-config": route({
      summary: "A repository's settings",
      scope: "full",
      query: InRepo,
      response: Values,
      handle: async ({ query }) => settings.report(await repoAt(herd, query.repo)),
    }),
    "PUT /api/repo-config": route({
      summary: "Change some of a repository's settings; null clears one",
      scope: "full",
      query: InRepo,
      body: Values,
      response: Values,
      async handle({ query, body }) {
        const repoPath = await repoAt(herd, query.repo);
        await settings.update(repoPath, body);
        return settings.report(repoPath);
      },
    }),
  };
}

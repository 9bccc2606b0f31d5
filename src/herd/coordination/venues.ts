// Which hub and workspace a repository's sessions join, and under what name.
import { errorMessage } from "../../base/errors";
import { log } from "../../base/log";
import type { Env } from "../../base/subprocess";
import { given, readHubAddress } from "../../hub/client/config";
import { detectIdentity, type Identity } from "../../hub/client/identity";
import { readLinkState } from "../../hub/client/marker";
import { remoteHub } from "../../hub/client/remote";
import type { Hub } from "../../hub/hub";
import type { AgentOperations } from "../../hub/wire";

export interface Venue {
  hub: AgentOperations;
  workspace: string;
  /** Other people's herds may be there, with designations like ours. */
  isTeam: boolean;
  identity: Pick<Identity, "repo" | "lineage" | "human">;
}

/** Long enough that sessions which start together ask git once. */
const IDENTITY_LIFE_MS = 60_000;

export class Venues {
  private readonly identities = new Map<string, { at: number; identity: Promise<Identity> }>();
  private team?: Promise<AgentOperations | null>;

  constructor(
    private readonly embedded: Hub,
    private readonly env: Env,
    private readonly ownUrl: string,
  ) {}

  /** The marker is read in the main checkout, never in an agent's worktree. */
  async of(repoPath: string): Promise<Venue> {
    const [link, identity] = await Promise.all([readLinkState(repoPath), this.identity(repoPath)]);
    const marked = link.kind === "linked" ? link.workspace : null;
    const team = marked && (await (this.team ??= this.findTeam()));
    if (marked && team) return { hub: team, workspace: marked, isTeam: true, identity };
    const workspace = marked && (await this.embedded.hasWorkspace(marked)) ? marked : this.embedded.workspace.slug;
    return { hub: this.embedded.agents, workspace, isTeam: false, identity };
  }

  private identity(repoPath: string): Promise<Identity> {
    const known = this.identities.get(repoPath);
    if (known && Date.now() - known.at < IDENTITY_LIFE_MS) return known.identity;
    const identity = detectIdentity(repoPath, { HUMAN: this.env.HUMAN, BRANCH: "HEAD" });
    this.identities.set(repoPath, { at: Date.now(), identity });
    return identity;
  }

  private async findTeam(): Promise<AgentOperations | null> {
    const url = given(this.env.HUB_URL);
    if (!url || URL.parse(url)?.origin.replace("//localhost", "//127.0.0.1") === this.ownUrl) return null;
    try {
      // Here SHEPHERD_TOKEN is always this server's own.
      const address = await readHubAddress({ ...this.env, SHEPHERD_TOKEN: undefined });
      return remoteHub(address.url, address.token);
    } catch (error) {
      const cause = errorMessage(error).replace(/SHEPHERD_TOKEN/g, "SHEPHERD_HUB_TOKEN");
      log.warn(`Sessions join this server's hub, and not the team's. ${cause}`);
      return null;
    }
  }
}

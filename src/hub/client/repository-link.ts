// Keeps the session in step with the repository's marker, which a tool, another agent or a `git pull` may change.
import { errorMessage, Fault } from "../../base/errors";
import { Serial } from "../../base/serial";
import { SLUG } from "../names";
import type { ClientConfig } from "./config";
import {
  clearDecline,
  findRepoRoot,
  type LinkState,
  readLinkState,
  recordDecline,
  removeMarker,
  writeMarker,
} from "./marker";
import { type RemoteHub, remoteHub } from "./remote";
import { oneLine } from "./render-messages";
import { Session } from "./session";

export class RepositoryLink {
  readonly root: string | null;
  state: LinkState = { kind: "unanswered" };
  session?: Session;
  onChange = (): void => undefined;
  private readonly hub: RemoteHub;
  private readonly serial = new Serial();

  constructor(
    private readonly config: ClientConfig,
    private readonly cwd: string,
    private readonly warn: (message: string) => void,
  ) {
    this.root = findRepoRoot(cwd);
    this.hub = remoteHub(config.url, config.token);
  }

  refresh(): Promise<void> {
    return this.serial.run("", async () => {
      const { config, hub, cwd, root, warn } = this;
      const state = await readLinkState(root);
      if (JSON.stringify(state) === JSON.stringify(this.state)) return;
      await this.session?.stop();
      this.session = undefined;
      this.state = state;
      if (root && state.kind === "linked") {
        await clearDecline(root);
        const { workspace } = state;
        if ((config.workspace ?? workspace) === workspace)
          this.session = new Session({ config, hub, cwd, root, workspace, warn });
      }
      this.onChange();
    });
  }

  /** Why there is no session. */
  dormancy(): string {
    const { state } = this;
    if (state.kind === "linked") {
      return `The .shepherd marker names the workspace "${state.workspace}" but WORKSPACE is "${this.config.workspace}"; proceeding uncoordinated. Unset WORKSPACE.`;
    }
    if (state.kind === "declined")
      return "This repository is not linked to Shepherd: the user declined. Carry on without it.";
    if (!this.root) return "This folder is in no git repository, so it is not linked to Shepherd. Carry on without it.";
    return `This repository is not linked to Shepherd.${state.problem ? ` ${state.problem}` : ""} Call \`link\` if the user wants that, or \`decline\`.`;
  }

  /** The workspaces that this repository could be linked to. */
  async choices(): Promise<string[]> {
    const { isTeamToken, workspace } = this.config;
    if (!isTeamToken) return this.hub.workspaces();
    // Not every hub tells the team token its workspace.
    return workspace ? [workspace].filter((slug) => SLUG.test(slug)) : this.hub.workspaces().catch(() => ["default"]);
  }

  async link(wanted?: string): Promise<string> {
    const root = this.requireRoot();
    let choices: string[];
    try {
      choices = await this.choices();
    } catch (error) {
      return `Not linked: ${oneLine(errorMessage(error), 600)}. Proceeding uncoordinated.`;
    }
    if (choices.length === 0)
      return "Not linked: this token has no workspace. The hub's operator can add its member to one.";
    const current =
      this.state.kind === "linked" && choices.includes(this.state.workspace) ? this.state.workspace : undefined;
    const workspace = wanted ?? current ?? (choices.length === 1 ? choices[0] : undefined);
    if (!workspace) return `Ask the user which workspace to use, and call \`link\` with it: ${choices.join(", ")}.`;
    if (!choices.includes(workspace))
      return `Not linked: this token has no workspace "${oneLine(workspace, 64)}". It has: ${choices.join(", ")}.`;
    writeMarker(root, workspace);
    await this.refresh();
    const outcome = await this.session?.join().then(
      ({ agentName }) => `You are ${oneLine(agentName, 70)}.`,
      (error: unknown) => `But ${oneLine(errorMessage(error), 600)}; proceeding uncoordinated for now.`,
    );
    return `Linked to the workspace "${workspace}". Commit .shepherd, so that teammates' agents take part too. ${outcome}`;
  }

  async unlink(): Promise<string> {
    const root = this.requireRoot();
    await recordDecline(root);
    removeMarker(root);
    await this.refresh();
    return "Unlinked: the .shepherd marker is removed, and Shepherd will not ask again here. `link` turns it back on.";
  }

  async decline(): Promise<string> {
    if (this.state.kind === "linked")
      return "This repository is already linked, so nothing changed. `unlink` opts out.";
    await recordDecline(this.requireRoot());
    await this.refresh();
    return "Declined: Shepherd will not ask again in this repository. `link` turns it on.";
  }

  private requireRoot(): string {
    if (this.root) return this.root;
    throw new Fault(409, "no_repository", `${this.cwd} is in no git repository, and only a repository can be linked.`);
  }
}

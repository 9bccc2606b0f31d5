// What a command gets to talk to the server and to print. All of this folder is on the start path of `shepherd`,
// so it imports zod, kysely and routes only as types.
import type { Command } from "commander";
import { errorCode, errorMessage, Fault } from "../errors";
import type { Scope } from "../routes";
import { version } from "../version";
import { Connection } from "./connection";
import { stdoutIsTerminal, warn, writeRaw, writeText } from "./output";
import { findTarget, type Target, type TargetFlags } from "./target";

/** Adds a feature's commands to the program. */
export type Register = (program: Command, cli: Cli) => void;

export class Cli {
  private commandName = "shepherd";
  private connected?: { connection: Connection<unknown>; scope: Scope };

  constructor(private readonly program: Command) {
    program.hook("preAction", (_, command) => {
      this.commandName = commandPath(command);
    });
  }

  get flags(): TargetFlags & { json?: boolean } {
    return this.program.opts();
  }

  get printsJson(): boolean {
    return this.flags.json === true || !stdoutIsTerminal();
  }

  /**
   * `scope` is what the command needs, and is named when the server refuses the token. `owner` is for commands that
   * manage access: it prefers the local token to any other.
   */
  async connect<Api>(scope: Scope | "owner"): Promise<Connection<Api>> {
    const target = await findTarget(this.flags, process.env, scope === "owner");
    return this.connectTo(target, scope === "owner" ? "full" : scope);
  }

  connectTo<Api>(target: Target, scope: Scope): Connection<Api> {
    if (target.warning) warn(target.warning);
    const connection = new Connection<Api>(target);
    this.connected = { connection: connection as Connection<unknown>, scope };
    void connection.serverVersion().then((theirs) => {
      if (theirs && theirs !== version) warn(`the server's version is ${theirs}, and this CLI's is ${version}.`);
    });
    return connection;
  }

  /** The command's one result: `value` as JSON, or `text()` on a terminal. */
  print(value: unknown, text: () => string): void {
    if (this.printsJson) writeRaw(`${JSON.stringify(value)}\n`);
    else writeText(text());
  }

  /** Lets the version warning out before the process ends. */
  async settle(): Promise<void> {
    await this.connected?.connection.serverVersion();
  }

  /** A failure's message. The server's refusals of access do not say what was missing, so this adds it. */
  explain(error: unknown): string {
    const isBare = error instanceof Fault && error.message === error.code;
    if (!isBare || !this.connected) return errorMessage(error);
    const { connection, scope } = this.connected;
    if (errorCode(error) === "insufficient_scope") {
      return `\`${this.commandName}\` needs a '${scope}' token; this token's scope does not include it.`;
    }
    if (errorCode(error) !== "unauthorized") return error.message;
    const login =
      "Mint a token there, in the HUD or with `shepherd tokens create`, and run `shepherd login --token -`.";
    return {
      none: `No token is configured for ${connection.url}. ${login}`,
      profile: `${connection.url} rejected the token, which may have expired or been revoked. ${login}`,
      env: `${connection.url} rejected the token in SHEPHERD_TOKEN. Correct it or unset it.`,
      local: `${connection.url} rejected this account's local token. Does that server use another SHEPHERD_DB?`,
      session: "The server rejected this session's key. Was the session archived?",
    }[connection.target.source];
  }
}

/** Such as `shepherd sessions list`. */
export function commandPath(command: Command): string {
  return command.parent ? `${commandPath(command.parent)} ${command.name()}` : command.name();
}

/** One OSC 7501 record: what the program says of itself. */
export interface ProgramStatus {
  state: "idle" | "working" | "done" | "blocked" | "error";
  kind: string | null;
  /** Decoded from base64. */
  message: string | null;
  at: number;
}

/** What the host knows. It keeps this while no server is connected, and pushes every change at once. */
export interface TerminalState {
  hostPid: number;
  pid: number;
  startedAt: number;
  /** The record in force: a blocked one with an `id` outranks the main one until it is cleared. */
  status: ProgramStatus | null;
  /** How many times the status has gone from `working` or `blocked` to rest, so a turn that ended unseen still counts. */
  turns: number;
  /** The host stays after the program's exit, so that its last screen can be read, until `close`. */
  exit: { code: number; at: number } | null;
  /** How many times a person has typed. Focus, mouse and query replies do not count. */
  inputs: number;
  lastOutputAt: number;
  /** The `id` of the last `type` that was carried out. */
  lastTypedId: string | null;
}

export interface Screen {
  /** The visible rows, without trailing blanks. */
  lines: string[];
  /** The same rows with faint cells blanked, which tells a placeholder from a draft. */
  solidLines: string[];
  cursor: { row: number; col: number; visible: boolean };
  bracketedPaste: boolean;
  /** Changes with every status record and every keystroke of a person, but not with other output. */
  guard: number;
}

export interface TerminalSpec {
  socketPath: string;
  argv: string[];
  cwd: string;
  /** The program's whole environment, but for `TERM`, which is `xterm-256color` unless given. */
  env: Record<string, string>;
  cols?: number;
  rows?: number;
}

/**
 * `state`: a field of TerminalState other than `lastOutputAt` changed.
 * `screen`: there was output. Sent once it has paused for about 50 ms, and twice a second while it goes on.
 * `lost`: the host is gone, without `close` or `disconnect` having been called.
 */
export type TerminalChange = "state" | "screen" | "lost";

/** The server's connection to one host. */
export interface Terminal {
  readonly socketPath: string;
  readonly state: TerminalState;
  /** Returns what ends the subscription. */
  onChange(listener: (change: TerminalChange) => void): () => void;
  screen(): Promise<Screen>;
  /** The last `lines` lines of scrollback and screen, as plain text. */
  text(lines: number): Promise<string>;
  /**
   * Types on Shepherd's behalf, in one write. With `guard`, nothing is typed (false) unless it is still the screen's.
   * With the `id` of the last write, nothing is typed again (true).
   */
  type(data: string, options?: { id?: string; guard?: number }): Promise<boolean>;
  /** Ends the program and its descendants (hang-up, then kill), then the host. Resolves once all are gone. */
  close(): Promise<void>;
  /** Lets go of the host, which runs on. */
  disconnect(): void;
}

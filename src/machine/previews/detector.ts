// The seam between previews and the platform's way of telling who listens.
import type { ProcessRef } from "../../terminal/processes";

export interface Place {
  id: string;
  /** A process that works below one of these belongs to the session, unless its marker names another. */
  folders: string[];
  /** Whether its sandboxes have a network of their own. */
  isolated: boolean;
  /** Its ports are likely to have changed. */
  isBusy: boolean;
  /** The agent's own program, whose ports are no dev server. */
  agentPid: number | null;
}

export interface Listener {
  /** Changes when the port is opened anew. */
  key: string;
  sessionId: string;
  port: number;
  /** The loopback address to dial; null in a sandbox's own network. */
  host: string | null;
  processes: ProcessRef[];
  /** Whether the session started it, as opposed to someone who merely works in its folder. */
  isMarked: boolean;
}

export interface Detector {
  /** False when a look would very likely find what the last one did. It must cost next to nothing. */
  mayHaveChanged(): boolean;
  /** It throws when it cannot tell. */
  look(places: Place[]): Promise<Listener[]>;
}

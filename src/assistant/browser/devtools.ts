// One end of a DevTools connection. The HUD's live view uses it too, so it imports nothing of Node's.
import { Fault } from "../../base/errors";

export type Fields = Record<string, unknown>;

export interface DevToolsMessage {
  id?: number;
  sessionId?: string;
  method?: string;
  params?: Fields;
  result?: Fields;
  error?: { code: number; message: string };
}

export interface TargetInfo {
  targetId: string;
  type: string;
  url: string;
  title: string;
}

export const SERVER_ERROR = -32000;

export class DevTools {
  readonly listeners = new Set<(event: DevToolsMessage) => void>();
  private readonly awaited = new Map<number, (reply: DevToolsMessage) => void>();
  private lastId = 0;
  private endedBy: string | null = null;

  constructor(private readonly write: (text: string) => void) {}

  receive(text: string): void {
    const message: DevToolsMessage = JSON.parse(text);
    if (message.id === undefined) return this.listeners.forEach((listener) => listener(message));
    this.awaited.get(message.id)?.(message);
    this.awaited.delete(message.id);
  }

  /** `done` is called in the reply's place among the events, which a promise would lose. */
  request(message: DevToolsMessage, done: (reply: DevToolsMessage) => void): void {
    if (this.endedBy !== null) return done({ error: { code: SERVER_ERROR, message: this.endedBy } });
    this.awaited.set(++this.lastId, done);
    this.write(JSON.stringify({ ...message, id: this.lastId }));
  }

  call<Result = Fields>(method: string, params: Fields = {}, sessionId?: string): Promise<Result> {
    return new Promise((resolve, reject) =>
      this.request({ method, params, sessionId }, ({ result, error }) =>
        error ? reject(new Fault(502, "browser_error", error.message)) : resolve(result as Result),
      ),
    );
  }

  /** For a command whose outcome does not matter, such as one to a tab that may have closed. */
  tell(method: string, params: Fields = {}, sessionId?: string): void {
    this.request({ method, params, sessionId }, () => {});
  }

  end(reason: string): void {
    this.endedBy ??= reason;
    for (const done of this.awaited.values()) done({ error: { code: SERVER_ERROR, message: reason } });
    this.awaited.clear();
  }
}

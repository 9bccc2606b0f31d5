// Keeps the herd store current: the socket opens first, then the snapshot is read, so nothing falls between them.
import type { Frame } from "../../src/base/events";
import { api, socketUrl } from "./api";
import { cell } from "./cell";
import { HerdStore } from "./herd-store";

const PRESENCE_MS = 20_000;
const FIRST_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;
/** For a socket and a snapshot on a slow mobile link. */
const CONNECT_TIMEOUT_MS = 15_000;
/** A page hidden for this long may have been suspended, with a socket that only looks open. */
const MAYBE_SUSPENDED_MS = 3000;
/** After waking, the old state may stand this long while the new one is read. */
const GRACE_MS = 1000;
/** A hidden tab gets no animation frames, and its title must still count who needs the operator. */
const HIDDEN_FLUSH_MS = 250;

export const herd = new HerdStore((flush) => {
  const frame = requestAnimationFrame(run);
  const timer = setTimeout(run, HIDDEN_FLUSH_MS);
  function run(): void {
    cancelAnimationFrame(frame);
    clearTimeout(timer);
    flush();
  }
});

/** `syncing` is not yet worth a warning; `lost` means that an attempt has failed or is slow. */
export const connection = cell<"syncing" | "live" | "lost">("syncing");

/** Counts the snapshots taken. What was read under an earlier count may have missed events. */
export const epoch = cell(0);

const frameListeners = new Set<(frame: Frame) => void>();

export function onFrame(listener: (frame: Frame) => void): () => void {
  frameListeners.add(listener);
  return () => frameListeners.delete(listener);
}

const isVisible = (): boolean => document.visibilityState === "visible";

interface Link {
  reportPresence(): void;
  /** A route that drops packets closes nothing, so a silent socket is checked with a request. */
  checkSilence(): void;
  close(): void;
}

function openLink(onLive: () => void, onLost: () => void): Link {
  const socket = new WebSocket(socketUrl("/events"));
  const ended = new AbortController();
  const { signal } = ended;
  const fail = (): void => void (signal.aborted || onLost());
  const timeout = setTimeout(fail, CONNECT_TIMEOUT_MS);
  let backlog: Frame[] | null = [];
  let heard = true;
  let questionsAsked = 0;
  let readingQuestions = false;

  async function readQuestions(): Promise<void> {
    questionsAsked++;
    if (readingQuestions) return;
    readingQuestions = true;
    for (let answered = 0; answered !== questionsAsked; ) {
      answered = questionsAsked;
      herd.setQuestions(await api.call("GET /api/questions", { signal }));
    }
    readingQuestions = false;
  }

  function announce(frame: Frame): void {
    if (frame.event === "session:question") readQuestions().catch(fail);
    for (const listener of frameListeners) listener(frame);
  }

  async function synchronise(): Promise<void> {
    reportPresence();
    const [sessions, holds, blocks, questions] = await Promise.all([
      api.call("GET /api/sessions", { signal }),
      api.call("GET /api/holds", { signal }),
      api.call("GET /api/blocks", { signal }),
      api.call("GET /api/questions", { signal }),
    ]);
    signal.throwIfAborted();
    clearTimeout(timeout);
    const since = backlog ?? [];
    backlog = null;
    herd.reset({ sessions, holds, blocks, questions }, since);
    onLive();
    since.forEach(announce);
  }

  function receive(message: MessageEvent<string>): void {
    heard = true;
    const frame: Frame = JSON.parse(message.data);
    if (backlog) return void backlog.push(frame);
    herd.apply(frame);
    announce(frame);
  }

  function reportPresence(): void {
    if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ type: "presence", active: isVisible() }));
  }

  socket.addEventListener("open", () => void synchronise().catch(fail), { signal });
  socket.addEventListener("message", receive, { signal });
  socket.addEventListener("close", fail, { signal });
  return {
    reportPresence,
    checkSilence() {
      if (!heard) api.call("GET /api/health", { signal: AbortSignal.timeout(CONNECT_TIMEOUT_MS) }).catch(fail);
      heard = false;
    },
    close() {
      clearTimeout(timeout);
      ended.abort();
      socket.close();
    },
  };
}

/** Returns what disconnects. */
export function connect(): () => void {
  const stopped = new AbortController();
  const { signal } = stopped;
  let link: Link | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let grace: ReturnType<typeof setTimeout> | undefined;
  let retryMs = FIRST_RETRY_MS;
  let hiddenAt = 0;
  let beatAt = Date.now();

  function open(): void {
    clearTimeout(retry);
    link?.close();
    if (connection.get() === "live") {
      connection.set("syncing");
      grace = setTimeout(() => connection.set("lost"), GRACE_MS);
    }
    link = openLink(live, lost);
  }

  function live(): void {
    clearTimeout(grace);
    retryMs = FIRST_RETRY_MS;
    epoch.set(epoch.get() + 1);
    connection.set("live");
  }

  function lost(): void {
    link?.close();
    clearTimeout(retry);
    connection.set("lost");
    // A socket does not say why it was refused. If the login has ended, this leads to the login form.
    api.call("GET /api/me", { signal }).catch(() => null);
    retry = setTimeout(open, retryMs);
    retryMs = Math.min(retryMs * 2, MAX_RETRY_MS);
  }

  function visibilityChanged(): void {
    if (!isVisible()) hiddenAt = Date.now();
    if (isVisible() && (connection.get() === "lost" || Date.now() - hiddenAt > MAYBE_SUSPENDED_MS)) open();
    else link?.reportPresence();
  }

  const beat = setInterval(() => {
    // A laptop's sleep fires no event; it shows as a timer that is late.
    const slept = Date.now() - beatAt > PRESENCE_MS + MAYBE_SUSPENDED_MS;
    beatAt = Date.now();
    if (!isVisible()) return;
    if (slept) return open();
    link?.reportPresence();
    link?.checkSilence();
  }, PRESENCE_MS);

  document.addEventListener("visibilitychange", visibilityChanged, { signal });
  document.addEventListener("resume", open, { signal });
  addEventListener("online", open, { signal });
  addEventListener("offline", open, { signal });
  open();
  return () => {
    stopped.abort();
    clearInterval(beat);
    clearTimeout(grace);
    clearTimeout(retry);
    link?.close();
    connection.set("syncing");
  };
}

// The operator's connection to a Shared Browser: its tabs, and the picture and input of one of them.
import { DevTools, type DevToolsMessage, type Fields, type TargetInfo } from "../../src/assistant/browser/devtools";
import { socketUrl } from "../data/api";
import { cell } from "../data/cell";

export interface Picture {
  src: string;
  /** In the page's own pixels. */
  width: number;
  height: number;
}

interface ScreencastFrame {
  data: string;
  sessionId: number;
  metadata: { deviceWidth: number; deviceHeight: number };
}

const JPEG_QUALITY = 80;
const PHONE_PX = 760;
/** A desktop's page would be too small to read there. This holds only while the tab is shown. */
const PHONE_VIEW = { width: 400, height: 440, deviceScaleFactor: 2, mobile: false };

export class Remote {
  readonly tabs = cell<TargetInfo[]>([]);
  readonly shown = cell<string | null>(null);
  readonly picture = cell<Picture | null>(null);
  /** The text of the page's alert, confirm or prompt. */
  readonly dialog = cell<string | null>(null);
  /** Why the connection is over. */
  readonly ended = cell<string | null>(null);
  private socket: WebSocket | undefined;
  private readonly devtools = new DevTools((text) => this.socket?.send(text));
  private session: string | undefined;
  private inputs = Promise.resolve();

  /** Gives what ends the connection. */
  connect(repo: string): () => void {
    this.socket = new WebSocket(socketUrl(`/browser/operator?${new URLSearchParams({ repo })}`));
    this.socket.onopen = () => this.devtools.tell("Target.setDiscoverTargets", { discover: true });
    this.socket.onmessage = ({ data }) => this.devtools.receive(data);
    this.socket.onclose = ({ reason }) => {
      this.devtools.end(reason);
      this.ended.set(reason || "The connection was lost.");
    };
    this.devtools.listeners.add((event) => this.onEvent(event));
    return () => this.socket?.close();
  }

  /** A command to the tab that is shown. */
  tell(method: string, params?: Fields): void {
    const { session } = this;
    if (!session) return;
    if (!method.startsWith("Input.")) return this.devtools.tell(method, params, session);
    // Chromium looks for a click's target first, and keys that follow it would overtake it meanwhile.
    this.inputs = this.inputs.then(async () => {
      const handled = this.devtools.call(method, params, session).catch(() => {});
      if (params?.type === "mouseReleased") await handled;
    });
  }

  async open(url: string): Promise<void> {
    if (!this.session) return this.show((await this.newTab(url)).targetId);
    const { errorText } = await this.devtools.call<{ errorText?: string }>("Page.navigate", { url }, this.session);
    if (errorText) throw new Error(`${url} did not load: ${errorText}`);
  }

  newTab(url = "about:blank"): Promise<{ targetId: string }> {
    return this.devtools.call("Target.createTarget", { url });
  }

  closeTab(): void {
    this.devtools.tell("Target.closeTarget", { targetId: this.shown.get() });
  }

  show(targetId: string | null): void {
    if (targetId === this.shown.get()) return;
    if (this.session) this.devtools.tell("Target.detachFromTarget", { sessionId: this.session });
    this.session = undefined;
    this.inputs = Promise.resolve();
    this.shown.set(targetId);
    this.picture.set(null);
    this.dialog.set(null);
    if (!targetId) return;
    this.devtools.request({ method: "Target.attachToTarget", params: { targetId, flatten: true } }, ({ result }) => {
      if (!result || this.shown.get() !== targetId) return;
      this.session = String(result.sessionId);
      this.devtools.request({ method: "Page.enable", sessionId: this.session }, () => this.catchUp());
    });
  }

  /** Also after each load: a tab that is between pages refuses these commands, and no event tells of a new title. */
  private catchUp(): void {
    if (!this.picture.get()) {
      this.tell("Page.bringToFront");
      this.tell("Emulation.setFocusEmulationEnabled", { enabled: true });
      if (innerWidth <= PHONE_PX) this.tell("Emulation.setDeviceMetricsOverride", PHONE_VIEW);
      this.tell("Page.startScreencast", { format: "jpeg", quality: JPEG_QUALITY });
    }
    this.devtools.request({ method: "Target.getTargets" }, ({ result }) => {
      const all = (result?.targetInfos ?? []) as TargetInfo[];
      this.tabs.set(this.tabs.get().map((tab) => all.find(({ targetId }) => targetId === tab.targetId) ?? tab));
    });
  }

  private onEvent({ method, params = {}, sessionId }: DevToolsMessage): void {
    const tabs = this.tabs.get();
    const tab = params.targetInfo as (TargetInfo & { openerId?: string }) | undefined;
    if (method === "Target.targetCreated" && tab?.type === "page") {
      this.tabs.set([...tabs, tab]);
      // A login often goes on in a popup.
      if (!this.shown.get() || tab.openerId === this.shown.get()) this.show(tab.targetId);
    } else if (method === "Target.targetInfoChanged" && tab) {
      this.tabs.set(tabs.map((known) => (known.targetId === tab.targetId ? tab : known)));
    } else if (method === "Target.targetDestroyed") {
      this.tabs.set(tabs.filter((known) => known.targetId !== params.targetId));
      if (params.targetId === this.shown.get()) this.show(this.tabs.get().at(-1)?.targetId ?? null);
    } else if (sessionId !== this.session) return;
    if (method === "Page.domContentEventFired" || method === "Page.frameStoppedLoading") this.catchUp();
    if (method === "Page.javascriptDialogOpening") this.dialog.set(String(params.message));
    if (method === "Page.javascriptDialogClosed") this.dialog.set(null);
    if (method !== "Page.screencastFrame") return;
    const { data, metadata, sessionId: frame } = params as unknown as ScreencastFrame;
    const src = `data:image/jpeg;base64,${data}`;
    this.picture.set({ src, width: metadata.deviceWidth, height: metadata.deviceHeight });
    this.tell("Page.screencastFrameAck", { sessionId: frame });
  }
}

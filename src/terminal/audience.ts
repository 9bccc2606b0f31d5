import { dataFrame, type Link } from "./link";
import { clampSize, type FromHost, type Size, type ToHost, type ViewerRole } from "./protocol";

export type HostLink = Link<ToHost, FromHost>;

/** A viewer further behind than this is served sooner by a snapshot than by the rest of the stream. */
export const MAX_BACKLOG_BYTES = 4 * 2 ** 20;
/** Dragging a window resizes it at every frame, and each resize reflows the scrollback and redraws the program. */
const RESIZE_PAUSE_MS = 40;

interface Viewer {
  size: Size;
  passive: boolean;
  /** It has missed output, and gets a snapshot once it has read what is queued. */
  stale: boolean;
  maxBacklog: number;
}

interface Stage {
  snapshot(): string;
  resize(size: Size): void;
}

/** A host's viewers: what each is sent, and whose size the terminal has. */
export class Audience {
  private readonly viewers = new Map<HostLink, Viewer>();
  /** Those that may set the size: whoever typed last comes first, then the others as they came. */
  private claimants: Viewer[] = [];
  private resizeTimer: Timer | null = null;

  constructor(
    private size: Size,
    private readonly stage: Stage,
  ) {}

  get isEmpty(): boolean {
    return this.viewers.size === 0;
  }

  join(link: HostLink, size: Size, role: ViewerRole): void {
    const viewer = { size: clampSize(size), passive: role === "passive", stale: true, maxBacklog: 0 };
    if (role === "plain") this.claimants.push(viewer);
    if (role === "claiming") this.claimants.unshift(viewer);
    this.handOver();
    this.viewers.set(link, viewer);
    this.catchUp(link);
  }

  leave(link: HostLink): void {
    const viewer = this.viewers.get(link);
    if (!viewer) return;
    this.viewers.delete(link);
    this.claimants = this.claimants.filter((other) => other !== viewer);
    this.handOver();
  }

  typed(link: HostLink): void {
    const viewer = this.viewers.get(link);
    if (!viewer || viewer.passive) return;
    if (this.claimants[0] === viewer) return void this.applySize();
    this.claimants = [viewer, ...this.claimants.filter((other) => other !== viewer)];
    this.handOver();
  }

  resized(link: HostLink, size: Size): void {
    const viewer = this.viewers.get(link);
    if (!viewer) return;
    viewer.size = clampSize(size, viewer.size);
    const applyAndPause = (): void => {
      this.resizeTimer = this.applySize() ? setTimeout(applyAndPause, RESIZE_PAUSE_MS) : null;
    };
    if (!this.resizeTimer) applyAndPause();
  }

  show(output: string): void {
    const frame = dataFrame(output);
    for (const [link, viewer] of this.viewers) {
      if (link.backlog > viewer.maxBacklog) viewer.stale = true;
      if (!viewer.stale) link.write(frame);
    }
  }

  catchUp(link: HostLink, snapshot?: Buffer): void {
    const viewer = this.viewers.get(link);
    if (!viewer?.stale || link.backlog > 0) return;
    const frame = snapshot ?? dataFrame(this.stage.snapshot());
    viewer.stale = false;
    viewer.maxBacklog = MAX_BACKLOG_BYTES + frame.length;
    link.send({ type: "size", size: this.size });
    link.write(frame);
  }

  /** A viewer that showed another's size may have wrapped its lines wrongly, so all start afresh. */
  private handOver(): void {
    if (!this.applySize() || this.isEmpty) return;
    const snapshot = dataFrame(this.stage.snapshot());
    for (const [link, viewer] of this.viewers) {
      viewer.stale = true;
      this.catchUp(link, snapshot);
    }
  }

  private applySize(): boolean {
    const size = this.claimants[0]?.size;
    if (!size || (size.cols === this.size.cols && size.rows === this.size.rows)) return false;
    this.size = size;
    this.stage.resize(size);
    for (const [link, viewer] of this.viewers) if (!viewer.stale) link.send({ type: "size", size });
    return true;
  }
}

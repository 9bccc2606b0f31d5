import { Component, type ReactNode, type RefObject } from "react";

/** Of this many lines at the top of the view, the longest is the least likely to have a twin. */
const CANDIDATE_LINES = 8;

interface KeepPlaceProps {
  /** The scroller's child, which has a box for each file. */
  column: RefObject<HTMLElement | null>;
  /** The place is kept whenever this changes. */
  version: unknown;
}

interface Place {
  file: Element;
  text: string;
  top: number;
}

const topOf = (element: Element): number => element.getBoundingClientRect().top;

/**
 * Holds the line that is being read still while an edit changes what is above it. The browser's own anchoring follows
 * elements, and a row's element keeps its line number, not its text. Only a class can measure before React writes.
 */
export class KeepPlace extends Component<KeepPlaceProps> {
  override getSnapshotBeforeUpdate(before: KeepPlaceProps): Place | null {
    const scroller = this.props.column.current?.parentElement;
    if (before.version === this.props.version || !scroller?.scrollTop) return null;
    const inView = [...scroller.querySelectorAll(".diff-code")].filter((line) => topOf(line) >= topOf(scroller));
    const [line] = inView.slice(0, CANDIDATE_LINES).sort((a, b) => b.textContent.length - a.textContent.length);
    const file = line?.closest("[data-name]");
    return line && file ? { file, text: line.textContent, top: topOf(line) } : null;
  }

  override componentDidUpdate(_props: KeepPlaceProps, _state: unknown, place: Place | null): void {
    if (!place?.file.isConnected) return;
    const [shift = 0] = [...place.file.querySelectorAll(".diff-code")]
      .filter((line) => line.textContent === place.text)
      .map((line) => topOf(line) - place.top)
      .sort((a, b) => Math.abs(a) - Math.abs(b));
    if (shift !== 0) this.props.column.current?.parentElement?.scrollBy(0, shift);
  }

  override render(): ReactNode {
    return null;
  }
}

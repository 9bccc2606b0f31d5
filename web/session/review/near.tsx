import { createContext, type ReactNode, startTransition, use, useEffect, useRef, useState } from "react";

type Watch = (element: Element, listener: (near: boolean) => void) => () => void;

const Watcher = createContext<Watch | null>(null);

interface ScrollerProps {
  label: string;
  className?: string;
  onScroll?(scroller: HTMLElement): void;
  children: ReactNode;
}

/** A scrolling region with one observer for all the `Near`s in it. */
export function NearScroller({ label, className, onScroll, children }: ScrollerProps): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  const [watch] = useState((): Watch => {
    const listeners = new Map<Element, (near: boolean) => void>();
    let observer: IntersectionObserver | undefined;
    return (element, listener) => {
      observer ??= new IntersectionObserver(
        (changes) => changes.forEach(({ target, isIntersecting }) => listeners.get(target)?.(isIntersecting)),
        { root: box.current, rootMargin: "75% 100%" },
      );
      listeners.set(element, listener);
      observer.observe(element);
      return () => {
        listeners.delete(element);
        observer?.unobserve(element);
      };
    };
  });
  return (
    <div
      ref={box}
      className={className}
      tabIndex={0}
      role="region"
      aria-label={label}
      onScroll={(event) => onScroll?.(event.currentTarget)}
    >
      <Watcher value={watch}>{children}</Watcher>
    </div>
  );
}

interface NearProps {
  /** Its height until it has been drawn once. */
  estimatePx: number;
  /** Drawn at once, without waiting for the observer. */
  eager?: boolean;
  className?: string;
  name?: string;
  children(): ReactNode;
}

/** Draws its content only near the view. Further away it is an empty box of the same height, so nothing jumps. */
export function Near({ estimatePx, eager = false, className, name, children }: NearProps): ReactNode {
  const watch = use(Watcher);
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(eager);
  const [measured, setMeasured] = useState<{ px: number; estimatePx: number }>();
  const latest = useRef({ near, estimatePx });
  useEffect(() => void (latest.current.estimatePx = estimatePx));
  useEffect(() => {
    const element = box.current;
    if (!element) return;
    return watch?.(element, (isNear) => {
      if (isNear === latest.current.near || (!isNear && element.contains(document.activeElement))) return;
      latest.current.near = isNear;
      const drawn = !isNear && element.hasChildNodes();
      if (drawn) setMeasured({ px: element.getBoundingClientRect().height, estimatePx: latest.current.estimatePx });
      startTransition(() => setNear(isNear));
    });
  }, [watch]);
  const height = measured?.estimatePx === estimatePx ? measured.px : estimatePx;
  return (
    <div ref={box} className={className} data-name={name} style={near ? undefined : { height }}>
      {near && children()}
    </div>
  );
}

import { Ellipsis, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "./button";
import styles from "./menu.module.css";

export interface MenuItem {
  title: string;
  icon?: LucideIcon;
  danger?: boolean;
  run(): unknown;
}

const GAP_PX = 4;

/** A button that opens a list of actions; on a phone, at the bottom of the screen. */
export function Menu({
  label,
  icon = Ellipsis,
  items,
}: {
  label: string;
  icon?: LucideIcon;
  items: MenuItem[];
}): ReactNode {
  const id = useId();
  const button = useRef<HTMLButtonElement>(null);
  const list = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);

  useLayoutEffect(() => {
    if (!open || !button.current || !list.current) return;
    const anchor = button.current.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = list.current;
    const fitsBelow = anchor.bottom + offsetHeight + 2 * GAP_PX < innerHeight;
    style.setProperty("--top", `${fitsBelow ? anchor.bottom + GAP_PX : anchor.top - offsetHeight - GAP_PX}px`);
    style.setProperty("--left", `${Math.max(GAP_PX, anchor.right - offsetWidth)}px`);
    list.current.querySelector("button")?.focus();
  }, [open]);

  function moveFocus(event: KeyboardEvent): void {
    event.stopPropagation();
    if (event.key === "Tab") list.current?.hidePopover();
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    buttons.at(next)?.focus();
  }

  function choose(item: MenuItem): void {
    list.current?.hidePopover();
    item.run();
  }

  return (
    <>
      <IconButton ref={button} icon={icon} label={label} popoverTarget={id} aria-haspopup="menu" aria-expanded={open} />
      <div
        ref={list}
        id={id}
        popover="auto"
        role="menu"
        aria-label={label}
        className={styles.menu}
        onToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={moveFocus}
        onClick={(event) => event.target === list.current && list.current.hidePopover()}
      >
        {open &&
          items.map((item) => (
            <button
              key={item.title}
              type="button"
              role="menuitem"
              data-danger={item.danger}
              onClick={() => choose(item)}
            >
              {item.icon && <item.icon aria-hidden />}
              {item.title}
            </button>
          ))}
      </div>
    </>
  );
}

import { Ellipsis, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "./button";
import styles from "./menu.module.css";

export interface MenuItem {
  title: string;
  icon?: LucideIcon;
  danger?: boolean;
  /** The heading that it stands under. */
  group?: string;
  phoneOnly?: boolean;
  run(): unknown;
}

const GAP_PX = 4;

const shownButtons = (list: Element): HTMLButtonElement[] =>
  [...list.querySelectorAll("button")].filter((button) => button.offsetHeight > 0);

/** A button that opens a list of actions; on a phone, at the bottom of the screen. */
export function Menu({
  label,
  icon = Ellipsis,
  items,
  children,
}: {
  label: string;
  icon?: LucideIcon;
  items: MenuItem[];
  /** The button's face, in place of the icon. */
  children?: ReactNode;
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
    shownButtons(list.current)[0]?.focus();
  }, [open]);

  function moveFocus(event: KeyboardEvent): void {
    event.stopPropagation();
    if (event.key === "Tab") list.current?.hidePopover();
    const buttons = shownButtons(event.currentTarget);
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

  const opener = { ref: button, popoverTarget: id, "aria-haspopup": "menu", "aria-expanded": open } as const;
  return (
    <>
      {children ? (
        <button type="button" aria-label={label} {...opener}>
          {children}
        </button>
      ) : (
        <IconButton icon={icon} label={label} {...opener} />
      )}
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
          [...Map.groupBy(items, (item) => item.group ?? "")].map(([group, members]) => (
            <div key={group} role="group" aria-label={group || undefined}>
              {group && <p aria-hidden>{group}</p>}
              {members.map((item) => (
                <button
                  key={item.title}
                  type="button"
                  role="menuitem"
                  className={item.phoneOnly ? "phone-only" : undefined}
                  data-danger={item.danger}
                  onClick={() => choose(item)}
                >
                  {item.icon && <item.icon aria-hidden />}
                  {item.title}
                </button>
              ))}
            </div>
          ))}
      </div>
    </>
  );
}

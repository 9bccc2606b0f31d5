import { ChevronDown, Command, Ellipsis, Plus } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { Link, useRoute } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { useEntryAt, useHerd, useIsLive } from "../data/live";
import attentionIcon from "../design/icon-attention.svg";
import calmIcon from "../design/icon.svg";
import { needsYou } from "../herd/arrange";
import { openNewTask } from "../task/open";
import { Button, IconButton } from "../ui/button";
import { Keys } from "../ui/figures";
import { Menu } from "../ui/menu";
import { StateGlyph } from "../ui/state-glyph";
import styles from "./bar.module.css";
import { Logo } from "./logo";
import { openPalette } from "./palette";
import { type View, views } from "./views";

const entries = views.flatMap((view) => view.navigation ?? []);
const more = entries
  .filter((entry) => entry.bar !== "always")
  .map(({ label, icon, href, group, bar }) => ({
    title: label,
    icon,
    group,
    phoneOnly: bar === "desktop",
    run: () => navigate(href),
  }));

/** At the top of a desktop; at the bottom of a phone, under the thumb. */
export function Bar({ current }: { current: View | undefined }): ReactNode {
  const live = useIsLive();
  const waiting = useHerd().filter((listing) => live && needsYou(listing)).length;
  const [, params] = useRoute("/s/:desig/:tab?");
  const session = useEntryAt(params?.desig ?? "")?.session;
  const place = session ? `${session.desig} ${session.name}` : (params?.desig ?? current?.navigation?.label);
  useTabLabel(live ? place : "Reconnecting", waiting);
  return (
    <header className={styles.bar}>
      <Link href="/" className={`${styles.brand} desktop-only`}>
        <Logo size={18} />
        Shepherd
      </Link>
      <nav aria-label="Views">
        {entries.map(
          (entry) =>
            entry.bar && (
              <Link
                key={entry.href}
                data-narrow={entry.bar === "always" ? undefined : "hidden"}
                href={entry.href}
                aria-current={entry === current?.navigation ? "page" : undefined}
              >
                <entry.icon className="phone-only" aria-hidden />
                {entry.label}
                {entry.href === "/" && waiting > 0 && (
                  <span className={styles.waiting}>
                    <StateGlyph kind="asking" label="needs you:" />
                    {waiting}
                  </span>
                )}
              </Link>
            ),
        )}
        <More current={current?.navigation} />
      </nav>
      <Button variant="quiet" className={`${styles.palette} desktop-only`} onClick={openPalette}>
        Commands <Keys keys="mod+k" />
      </Button>
      <IconButton icon={Command} label="Commands" className="phone-only" onClick={openPalette} />
      <Button variant="primary" icon={Plus} aria-label="New task" onClick={openNewTask}>
        <span className="desktop-only">New task</span>
        <span className="phone-only">New</span>
      </Button>
    </header>
  );
}

/** It takes the name of the open view when that has no place of its own in the bar. */
function More({ current }: { current: View["navigation"] }): ReactNode {
  const onPhone = current?.bar === "always" ? undefined : current;
  const onDesktop = current?.bar ? undefined : current;
  const Icon = onPhone?.icon ?? Ellipsis;
  return (
    <Menu label={onPhone ? `More views; ${onPhone.label} is open` : "More views"} items={more}>
      <span className="desktop-only" data-current={Boolean(onDesktop)}>
        {onDesktop?.label ?? "More"}
        <ChevronDown aria-hidden />
      </span>
      <span className="phone-only" data-current={Boolean(onPhone)}>
        <Icon aria-hidden />
        <span className="truncate">{onPhone?.label ?? "More"}</span>
      </span>
    </Menu>
  );
}

/** The tab's title and icon show who waits, also while the page is out of sight. */
function useTabLabel(place: string | undefined, waiting: number): void {
  useEffect(() => {
    document.title = `${waiting > 0 ? `(${waiting}) ` : ""}${place ? `${place} · ` : ""}Shepherd`;
  }, [place, waiting]);
  const icon = waiting > 0 ? attentionIcon : calmIcon;
  useEffect(() => document.querySelector("link[rel=icon]")?.setAttribute("href", icon), [icon]);
}

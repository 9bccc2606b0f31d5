import type { ReactNode } from "react";
import { Link } from "wouter";
import styles from "./bar.module.css";
import { Logo } from "./logo";
import { type View, views } from "./views";

/** At the top of a desktop; at the bottom of a phone, under the thumb. */
export function Bar({ current }: { current: View | undefined }): ReactNode {
  return (
    <header className={styles.bar}>
      <Link href="/" className={`${styles.brand} desktop-only`}>
        <Logo size={18} />
        Shepherd
      </Link>
      <nav aria-label="Views">
        {views.map(
          ({ navigation: entry }) =>
            entry && (
              <Link
                key={entry.href}
                href={entry.href}
                aria-current={entry === current?.navigation ? "page" : undefined}
              >
                <entry.icon className="phone-only" aria-hidden />
                {entry.label}
              </Link>
            ),
        )}
      </nav>
    </header>
  );
}

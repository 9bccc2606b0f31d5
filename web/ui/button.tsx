import type { LucideIcon } from "lucide-react";
import type { ComponentProps, ReactNode } from "react";
import { Link } from "wouter";
import styles from "./button.module.css";

interface Look {
  /** A view has at most one `primary`. `quiet` has no border. */
  variant?: "default" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
}

export function Button({
  variant = "default",
  icon: Icon,
  className = "",
  children,
  ...rest
}: Look & ComponentProps<"button">): ReactNode {
  return (
    <button type="button" className={`${styles.button} ${className}`} data-variant={variant} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({
  label,
  ...rest
}: Look & { icon: LucideIcon; label: string } & ComponentProps<"button">): ReactNode {
  return <Button variant="quiet" aria-label={label} title={label} data-square {...rest} />;
}

/** A link within the HUD that looks like a button. */
export function LinkButton({
  variant = "default",
  icon: Icon,
  href,
  children,
}: Look & { href: string; children: ReactNode }): ReactNode {
  return (
    <Link href={href} className={styles.button} data-variant={variant}>
      {Icon && <Icon aria-hidden />}
      {children}
    </Link>
  );
}

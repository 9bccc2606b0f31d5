import type { ReactNode } from "react";

/** A crook, and one of the herd. */
export function Logo({ size }: { size: number }): ReactNode {
  return (
    <svg width={size} height={size} viewBox="4 4 24 24" aria-hidden>
      <path
        d="M20.5 26V11.5a5 5 0 0 0-10 0v2"
        fill="none"
        stroke="currentColor"
        strokeWidth="3"
        strokeLinecap="round"
      />
      <circle cx="10.5" cy="20" r="2.2" fill="currentColor" />
    </svg>
  );
}

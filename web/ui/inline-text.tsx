import type { ReactNode } from "react";

/** Text whose `code` and **bold** spans are set as such. Everything else stays as it was written. */
export function InlineText({ text }: { text: string }): ReactNode {
  return text.split(/(`[^`\n]+`|\*\*[^*\n]+\*\*)/).map((part, index) => {
    if (index % 2 === 0) return part;
    return part.startsWith("`") ? (
      <code key={index}>{part.slice(1, -1)}</code>
    ) : (
      <strong key={index}>{part.slice(2, -2)}</strong>
    );
  });
}

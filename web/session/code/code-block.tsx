import { Copy } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "../../ui/button";
import { copyText } from "../../ui/clipboard";
import styles from "./code.module.css";
import { type Highlighter, MAX_HIGHLIGHTED_CHARS, useHighlighter } from "./highlighter";

type Token = ReturnType<Highlighter["highlight"]>["children"][number];

function draw(token: Token, index: number): ReactNode {
  if (token.type !== "element") return token.type === "text" && token.value;
  return (
    <span key={index} className={[token.properties.className].flat().join(" ")}>
      {token.children.map(draw)}
    </span>
  );
}

export function CodeBlock({ text, language }: { text: string; language: string }): ReactNode {
  const highlighter = useHighlighter(text.length > MAX_HIGHLIGHTED_CHARS ? "" : language);
  return (
    <div className={`${styles.block} ${styles.syntax}`}>
      <pre>
        <code>{highlighter ? highlighter.highlight(text, language).children.map(draw) : text}</code>
      </pre>
      <IconButton icon={Copy} label="Copy the code" onClick={() => copyText(text, "the code")} />
    </div>
  );
}

// An agent's Markdown. HTML in it stays text, no image is fetched, and only web and mail links can be followed.
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { CodeBlock } from "./code/code-block";
import { visible } from "./code/visible";
import styles from "./markdown.module.css";

/** The parser is quadratic on some input, and recurses on nesting. Past these, a message is shown as it was written. */
const MAX_CHARS = 30_000;
const TOO_DEEP = /^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){40}|[*_[]{200}/m;

function ExternalLink({ href = "", children }: { href?: string; children?: ReactNode }): ReactNode {
  if (!/^(https?|mailto):/i.test(href)) return <span title={href}>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** A message's headings are no part of the page's outline. */
const Heading = ({ children }: { children?: ReactNode }): ReactNode => <p className={styles.heading}>{children}</p>;

const COMPONENTS: Components = {
  ...Object.fromEntries(["h1", "h2", "h3", "h4", "h5", "h6"].map((tag) => [tag, Heading])),
  a: ExternalLink,
  img: ({ src, alt }) => <ExternalLink href={String(src ?? "")}>{alt || "Image"}</ExternalLink>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
  table: ({ children }) => (
    <div className={styles.table} tabIndex={0}>
      <table>{children}</table>
    </div>
  ),
  pre({ node }) {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return (
      <CodeBlock
        text={text.replace(/\n$/, "")}
        language={String(code.properties.className ?? "").replace("language-", "")}
      />
    );
  },
};

const PLUGINS = [remarkGfm];

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const source = visible(text);
  if (source.length > MAX_CHARS || TOO_DEEP.test(source)) return <p className={styles.plain}>{source}</p>;
  return (
    <div className={styles.markdown}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {source}
      </ReactMarkdown>
    </div>
  );
});

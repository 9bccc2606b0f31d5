// Hides preview links from the agent, and leaves them on the PR for people.
const DEPLOYERS = ["vercel", "netlify"];

export default ({ kind, author, authorType }) =>
  kind === "pr-comment" && authorType === "Bot" && DEPLOYERS.includes(author) ? { suppress: true } : null;

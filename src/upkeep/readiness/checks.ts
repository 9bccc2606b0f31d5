// What makes a repository ready for agents, and how each part is recognised.

export interface Check {
  id: string;
  label: string;
  weight: number;
  /** Paths that show it. */
  paths?: RegExp;
  /** Words in a manifest, a hook or a workflow that show it. */
  words?: RegExp;
  /** What to add, for JavaScript and for Rust. Null where Rust has no such check. */
  advice: [string, string | null];
}

const both = (advice: string): Check["advice"] => [advice, advice];

export const CHECKS: Check[] = [
  {
    id: "pre_push_ci",
    label: "Checks before a push",
    weight: 10,
    paths: /(^|\/)pre-push$/,
    words: /\bpre-push\b/,
    advice: both("Add a pre-push hook, kept in the repository, that runs the same checks as CI"),
  },
  {
    id: "git_hooks",
    label: "Git hooks",
    weight: 9,
    paths: /(^|\/)(\.husky\/|\.githooks\/|\.?lefthook\.|\.pre-commit-config\.)/,
    words: /\b(husky|lefthook|simple-git-hooks)\b/,
    advice: both("Add git hooks that are kept in the repository and install themselves, such as with lefthook"),
  },
  {
    id: "type_checker",
    label: "Type checker",
    weight: 9,
    paths: /(^|\/)[tj]sconfig[^/]*\.json$/,
    advice: ["Add a strict tsconfig.json, and a script that runs the type check", null],
  },
  {
    id: "linter",
    label: "Linter",
    weight: 8,
    paths: /(^|\/)(eslint\.config\.|\.eslintrc|\.oxlintrc|biome\.json|\.?clippy\.toml)/,
    words: /\b(eslint|oxlint|clippy)\b/,
    advice: ["Add a linter, and a script that fails on any warning", "Run cargo clippy with warnings denied"],
  },
  {
    id: "formatter",
    label: "Formatter",
    weight: 8,
    paths: /(^|\/)(\.prettierrc|prettier\.config\.|biome\.json|dprint\.json|\.?rustfmt\.toml)/,
    words: /\b(prettier|dprint|oxfmt|rustfmt|cargo fmt)\b/,
    advice: ["Add a formatter, and a script that checks the format", "Add rustfmt.toml, and run cargo fmt --check"],
  },
  {
    id: "test_runner",
    label: "Tests",
    weight: 8,
    paths: /\.(test|spec)\.[cm]?[jt]sx?$|(^|\/)tests\/.*\.rs$/,
    words: /\b(vitest|jest|mocha|bun test|node --test|cargo (test|nextest))\b/,
    advice: ["Add a test runner, a test script and a first real test", "Add tests that cargo test runs"],
  },
  {
    id: "agent_instructions",
    label: "Instructions for agents",
    weight: 8,
    paths: /^(\.claude\/)?(CLAUDE|AGENTS)\.md$/,
    advice: both("Write a short CLAUDE.md with the layout, and the commands to build, check and test"),
  },
  {
    id: "ci",
    label: "Continuous integration",
    weight: 6,
    paths: /^(\.(github|gitea|forgejo)\/workflows\/|\.gitlab-ci\.yml|\.circleci\/|\.woodpecker|\.ci\/|Jenkinsfile)/,
    advice: both("Add a CI workflow that runs all checks and tests on each pull request"),
  },
  {
    id: "dependency_automation",
    label: "Dependency updates",
    weight: 5,
    paths: /(^|\/)(dependabot\.ya?ml|renovate\.json5?|\.renovaterc[^/]*)$/,
    advice: both("Configure Dependabot or Renovate to propose dependency updates"),
  },
  {
    id: "lint_staged",
    label: "Checks on staged files",
    weight: 5,
    paths: /(^|\/)(\.lintstagedrc|lint-staged\.config\.)/,
    words: /\b(lint-staged|nano-staged|staged_files)\b/,
    advice: ["Format and lint the staged files before each commit, such as with lint-staged", null],
  },
  {
    id: "commit_lint",
    label: "Commit message check",
    weight: 4,
    paths: /(^|\/)(\.commitlintrc|commitlint\.config\.|cog\.toml|committed\.toml)/,
    words: /\bcommitlint\b/,
    advice: both("Check commit messages in a commit-msg hook"),
  },
  {
    id: "dead_code_audit",
    label: "Dead-code audit",
    weight: 3,
    paths: /(^|\/)\.?knip\.[^/]+$/,
    words: /\b(knip|fallow|ts-prune|depcheck|cargo[ -](machete|udeps))\b/,
    advice: ["Add knip, and a script that fails on unused code", "Run cargo machete to find unused dependencies"],
  },
];

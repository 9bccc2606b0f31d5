// Which commands are heavy: tests, type checks and builds that end. Watchers and dev servers would never free a slot.
import { operands, unwrap } from "../guard/shell";

/** The processes of a job carry its id in this variable. */
export const JOB_VARIABLE = "SHEPHERD_HEAVY_JOB";

const ALWAYS = /^/;
const TASK = /^(t|tests?|e2e|build|check|lint|type-?check|tsc|verify|validate|coverage|bench)([:_-].*)?$/;

/** By program, the first operands that make it heavy. */
const HEAVY_VERBS = new Map<string, RegExp>([
  ...["vitest", "jest", "mocha", "pytest", "mypy", "pyright", "tox", "ninja", "ctest", "rspec"].map(always),
  ...["tsc", "tsgo", "vue-tsc", "svelte-check", "eslint"].map(always),
  ...["vite", "next", "nuxt", "astro"].map((name): [string, RegExp] => [name, /^(build|check)$/]),
  ["playwright", /^test$/],
  ["cargo", /^(b|build|c|check|t|test|nextest|clippy|bench|doc)$/],
  ["go", /^(build|test|vet)$/],
  ["golangci-lint", /^run$/],
  ["dotnet", /^(build|test)$/],
  ["make", /^(|all|tests?|check|build|lint)$/],
]);
const SCRIPT_RUNNERS = ["npm", "pnpm", "yarn", "bun", "deno", "turbo"];
const PROGRAM_RUNNERS = ["npx", "bunx", "uv", "uvx", "poetry"];

/** The programs that get a shim. */
export const HEAVY_PROGRAMS = [...HEAVY_VERBS.keys(), ...SCRIPT_RUNNERS, ...PROGRAM_RUNNERS];

const VALUED = ["-C", "--prefix", "--cwd", "--dir", "--filter", "-F", "--workspace", "-j", "-f"];
const LIGHT_FLAG = /^(--(help|version|init|ui|watch(All)?)(=true)?|-h|-V)$/;
const ENDLESS = /(^|[:_-])(watch|dev|serve|ui)($|[:_-])/;

function always(name: string): [string, RegExp] {
  return [name, ALWAYS];
}

export function isHeavy(argv: string[]): boolean {
  const [program = "", ...args] = unwrap(argv);
  const asksVersion = args.join() === "-v" && program !== "pytest";
  if (asksVersion || args.some((arg) => LIGHT_FLAG.test(arg))) return false;
  if (/^python[\d.]*$/.test(program)) return args[0] === "-m" && isHeavy(args.slice(1));
  const runsScripts = SCRIPT_RUNNERS.includes(program);
  // To npm, -w names a workspace. To the others it means watch.
  const words = operands(args, program === "npm" ? [...VALUED, "-w"] : VALUED);
  if (!runsScripts && args.includes("-w")) return false;
  const verbs = HEAVY_VERBS.get(program);
  if (verbs) return verbs.test(words[0] ?? "") && !/^(watch|dev)$/.test(words[0] ?? "");
  if (!runsScripts && !PROGRAM_RUNNERS.includes(program)) return false;
  const target = words.find((word) => !/^(run|run-script|task|exec|x|dlx)$/.test(word));
  if (target === undefined || ENDLESS.test(target)) return false;
  const rest = args.slice(args.indexOf(target) + 1);
  if (HEAVY_VERBS.has(target.replace(/@.*/, "")) || target.startsWith("python")) {
    return isHeavy([target.replace(/@.*/, ""), ...rest]);
  }
  return runsScripts && TASK.test(target);
}

import type { Command } from "commander";
import { textArgument } from "../../base/cli/arguments";
import type { Cli, Register } from "../../base/cli/cli";
import { Fault } from "../../base/errors";
import { SESSION_ARGUMENT } from "../../herd/commands/lookup";
import { sendOnce } from "../../herd/commands/sending";
import { openGated } from "../jobs/open-session";
import type { AskedQuestion, PlanAnswer, PlanView } from "./wire";

export const registerPlans: Register = (program, cli) => {
  program
    .command("go")
    .description("Release a session's approved plan, so that its agent starts on the code")
    .argument(...SESSION_ARGUMENT)
    .option("--force", "release it without the reviewer's approval")
    .action(async (reference: string, { force }: { force?: boolean }) => {
      const { api, desig, params } = await openGated(cli, reference);
      await api.call("POST /api/sessions/:id/go", { params, query: { force } });
      cli.print({ ok: true, ...params }, () => `released the plan of ${desig}`);
    });

  program
    .command("review-plan")
    .description("Review a session's plan now, even if it has not changed")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, desig, params } = await openGated(cli, reference);
      const result = await api.call("POST /api/sessions/:id/review-plan", { params });
      cli.print(result, () => `plan review for ${desig}: ${result.status}`);
    });

  registerPlan(program.command("plan").description("Show a session's plan, answer its questions, or resume it"), cli);

  program
    .command("amend")
    .description("Change a session's task, for its agent and its reviewers. This never releases a plan")
    .argument(...SESSION_ARGUMENT)
    .argument("<text>", "the amendment; - reads it from stdin")
    .action(async (reference: string, argument: string) => {
      const body = { text: await textArgument(argument, "amendment") };
      const { api, desig, params } = await openGated(cli, reference);
      const added = await sendOnce((headers) =>
        api.call("POST /api/sessions/:id/amendments", { params, body, headers }),
      );
      cli.print({ ok: true, ...params, amendment: added }, () => `amended the task of ${desig}`);
    });
};

function registerPlan(plan: Command, cli: Cli): void {
  plan
    .command("show", { isDefault: true })
    .description("Show the plan, its last verdict, its open questions and the task's amendments")
    .argument(...SESSION_ARGUMENT)
    .action(async (reference: string) => {
      const { api, params } = await openGated(cli, reference);
      const view = await api.call("GET /api/sessions/:id/plan", { params });
      cli.print(view, () => planText(view));
    });

  plan
    .command("answer")
    .description("Answer one of the plan's questions")
    .argument(...SESSION_ARGUMENT)
    .argument("<question>", "its id, as `shepherd plan show` gives it")
    .argument("<answer>", "option numbers such as 2 or 1,3, or free text; - reads it from stdin")
    .action(async (reference: string, questionId: string, argument: string) => {
      const text = await textArgument(argument, "answer");
      const { api, desig, params } = await openGated(cli, reference);
      const { questions } = await api.call("GET /api/sessions/:id/plan", { params });
      const question = questions.find(({ id, answer }) => id === questionId && answer === null);
      if (!question) throw new Fault(409, "question_not_open", `${desig} has no open question "${questionId}".`);
      const body = { answers: [toAnswer(question, text)] };
      await api.call("POST /api/sessions/:id/answer-plan-questions", { params, body });
      cli.print({ ok: true, ...params }, () => `answered ${questionId} of ${desig}`);
    });

  const ways = {
    resume: ["Give a plan gate that has stopped a fresh budget", "resumed"],
    dismiss: ["Take a stopped plan gate out of Needs you, until its next verdict", "dismissed"],
  } as const;
  for (const way of ["resume", "dismiss"] as const) {
    plan
      .command(way)
      .description(ways[way][0])
      .argument(...SESSION_ARGUMENT)
      .action(async (reference: string) => {
        const { api, desig, params } = await openGated(cli, reference);
        await api.call(`POST /api/sessions/:id/plan-gate/${way}`, { params });
        cli.print({ ok: true, ...params }, () => `${ways[way][1]} the plan gate of ${desig}`);
      });
  }
}

/** An option's own text wins over its number, for options such as "2" and "4". */
function toAnswer({ blockId, id: questionId, options }: AskedQuestion, text: string): PlanAnswer {
  const isNumbers = options.length > 0 && /^[1-9]\d*(\s*,\s*[1-9]\d*)*$/.test(text.trim());
  if (!isNumbers || options.includes(text.trim())) return { blockId, questionId, text };
  return { blockId, questionId, optionIndices: text.split(",").map((number) => Number(number) - 1) };
}

function planText({ planPhase, plan, gate, reviewing, handedBack, questions, amendments }: PlanView): string {
  const lines = (heading: string, items: string[]): string => [heading, ...items.map((it) => `  ${it}`)].join("\n");
  const numbered = (items: string[]): string[] => items.map((item, index) => `${index + 1}. ${item}`);
  const stale = gate?.decision === "approved" && !gate.approved ? ", for an earlier plan or task" : "";
  const sections = [
    plan ?? (planPhase === null ? "This session has no plan gate." : "There is no plan yet."),
    gate &&
      lines(
        `Verdict: ${gate.decision.replace("_", " ")}${stale} (sent back ${gate.round} of ${gate.cap} times). ${gate.summary}`,
        numbered(gate.findings),
      ),
    reviewing && "A review is under way.",
    handedBack,
    ...questions
      .filter(({ answer }) => answer === null)
      .map(({ id, prompt, options }) => lines(`Question ${id}: ${prompt}`, numbered(options))),
    amendments.length > 0 && lines("Amendments:", numbered(amendments.map(({ text }) => text))),
  ];
  return sections.filter(Boolean).join("\n\n");
}

import type { Register } from "../../base/cli/cli";
import { fields } from "../../base/cli/output";
import type { MachineApi } from "../feature";
import type { Check } from "../wire";

function checksText(checks: Check[]): string {
  const text = ({ id, state, hint, hintKey, remediation }: Check): string => {
    const more = [state !== "ok" && `(${hintKey})`, remediation && `\`shepherd diagnose fix ${id}\`: ${remediation}`];
    return [state.padEnd(10) + hint, ...more.filter(Boolean)].join(`\n${" ".repeat(10)}`);
  };
  return fields(Object.fromEntries(checks.map((check) => [check.id, text(check)])));
}

export const registerDiagnose: Register = (program, cli) => {
  const diagnose = program
    .command("diagnose")
    .description("Check the server's machine and programs. Exits with 0 whatever it finds")
    .option("--refresh", "probe again, instead of answering from the last minute's result")
    .action(async ({ refresh }: { refresh?: boolean }) => {
      const { api } = await cli.connect<MachineApi>("full");
      const found = await api.call("GET /api/diagnostics", { query: { refresh } });
      cli.print(found, () => `${checksText(found.checks)}\n\nOverall: ${found.overall}`);
    });

  diagnose
    .command("fix")
    .description("Run a check's fix on the server, and print the check as it then stands")
    .argument("<check>", "an id that `shepherd diagnose` prints")
    .action(async (checkId: string) => {
      const { api } = await cli.connect<MachineApi>("full");
      const found = await api.call("POST /api/diagnostics/fix", { body: { checkId } });
      const checks = found.checks.filter(({ id }) => id === checkId);
      cli.print(checks[0], () => checksText(checks));
    });
};

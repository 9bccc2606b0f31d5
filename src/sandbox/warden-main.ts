// Runs outside a sandbox for as long as that lives: it starts bubblewrap, serves its proxy and keeps its login in
// step. None of that needs the server. It never reads the terminal, into which the sandbox could push keystrokes.
import { leaveHostServices } from "./kernel";
import { PLAN_VARIABLE, type Plan } from "./plan";

/** After a hang-up, the program has this long to end by itself. */
const HANG_UP_GRACE_MS = 3000;

async function main(): Promise<number> {
  const { bwrap, env, egress, login }: Plan = JSON.parse(process.env[PLAN_VARIABLE] ?? "");
  // The terminal sends these to its whole foreground group. They are for the program, and would end bubblewrap.
  // The sandbox can signal that group too, and SIGUSR1 is how a runtime is asked to open a debugger.
  for (const signal of ["SIGINT", "SIGQUIT", "SIGUSR1"]) process.on(signal, () => {});
  const ignoring = ["/usr/bin/env", "--ignore-signal=INT,QUIT,HUP"];
  const ended = new Promise<number>((resolve) => {
    process.on("SIGHUP", () => setTimeout(resolve, HANG_UP_GRACE_MS, 129)).on("SIGTERM", () => resolve(143));
  });
  const settleLogin = login && (await import("./login")).shareLogin(login);
  leaveHostServices();
  const child = Bun.spawn([...ignoring, ...bwrap, ...process.argv.slice(2)], {
    env,
    stdio: ["inherit", "inherit", "inherit"],
  });
  // While bubblewrap mounts, as loading the network modules takes as long.
  if (egress) (await import("./egress")).serveEgress(egress);
  const code = await Promise.race([child.exited, ended]);
  settleLogin?.();
  return code;
}

main().then(process.exit, (error) => {
  console.error(`error: the sandbox could not start: ${error.message}`);
  process.exit(125);
});

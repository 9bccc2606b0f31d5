// `npm run demo`: Shepherd with a herd at work, for someone who has no account with a model provider.
import { once } from "node:events";
import { interruption, startDemo } from "./demo/start";

const interrupted = interruption();
const ended = once(interrupted, "abort");
{
  await using demo = await startDemo();
  console.log(`
  Shepherd demo

  Open      ${demo.server.url}
  Password  ${demo.server.password}

  The agents are the real claude and codex, in sample repositories below ${demo.server.home}.
  The model is a script: it follows the directives in a prompt or a steer, one to a line.

    SAY: text                 reply with the text
    RUN: command              run a shell command, for real and as you
    ASK: question | a | b     ask you to choose
    SLEEP: 5000               think for five seconds
    FAIL: 400                 end the turn with an error

  Without a directive it replies "Done." Ctrl-C stops everything and removes the folder.
`);
  await demo.seed(interrupted).then(
    () => console.log("  The herd is up."),
    (error) => interrupted.aborted || console.error(`  Not every sample task started: ${error.message}`),
  );
  await ended;
  console.log("\n  Stopping the agents…");
}
process.exit(0);

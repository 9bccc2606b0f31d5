// The herd that the demo starts with. Each prompt is a task and then the script that the model follows.
import type { Session } from "../../src/herd/wire";

export interface DemoTask {
  repo: string;
  agent: "claude" | "codex";
  name: string;
  prompt: string;
  /** Sent once the first turn has ended. */
  steer?: string;
  /** Where its first turn comes to rest. */
  phase: Session["phase"];
}

const edit = (name: string) => `RUN: cp -R "$HOME/edits/${name}/." .`;

/** Of a sample tool, which takes half a minute. */
const RUNS = 30;

function thenBusy(first: DemoTask, ask: string, command: string): DemoTask {
  return { ...first, steer: `${ask}\n\n${`RUN: ${command}\n`.repeat(RUNS)}SAY: Every run came out the same.` };
}

function task(where: string, phase: DemoTask["phase"], ask: string, ...script: string[]): DemoTask {
  const [repo = "", agent, name = ""] = where.split(" ");
  return { repo, agent: agent as DemoTask["agent"], name, phase, prompt: `${ask}\n\n${script.join("\n")}` };
}

export const TASKS: DemoTask[] = [
  task(
    "storefront codex drop-legacy-banner",
    "finished",
    "Remove the banner for the new checkout.",
    "RUN: rm src/checkout/legacy-banner.ts",
    "SAY: Removed the banner. Nothing imported it.",
  ),
  task(
    "storefront claude fix-cart-rounding",
    "idle",
    "Cart totals are a cent off the invoice. Find out why and fix it.",
    "SAY: I will look at how the total is worked out.",
    "RUN: cat src/cart/total.ts",
    edit("rounding"),
    "SAY: The cart added tax to each line in floating point, and the invoice rounds once.\\n\\n- Prices are now whole **cents**\\n- `total()` rounds the tax once\\n- A test covers the reported cart",
  ),
  task(
    "payments-api claude retry-failed-webhooks",
    "needs_input",
    "Retry webhooks that fail, with backoff.",
    edit("retries"),
    "ASK: After the last retry fails, what should happen to the event? | Keep it for replay | Disable the endpoint | Drop it",
    "SAY: Done. Webhooks are retried four times, then handled as you chose.",
  ),
  thenBusy(
    task(
      "storefront claude lazy-load-product-images",
      "idle",
      "Load product images lazily, in three sizes.",
      edit("images"),
      "SAY: Images now load lazily, at 320, 640 and 1280 pixels.",
    ),
    "Run it a few times to be sure.",
    "bin/bench catalogue --throttle 4g",
  ),
  task(
    "infra claude index-orders-by-customer",
    "needs_input",
    "Add the index for orders by customer, and try it on staging.",
    "SAY: The migration is ready to try on staging.",
    'TOOL: Bash {"command": "bin/migrate --env staging", "description": "Apply the new index"}',
    "SAY: The index is in place on staging.",
  ),
  thenBusy(
    task(
      "payments-api codex refuse-over-refunds",
      "idle",
      "A charge can be refunded for more than it was. Refuse that.",
      edit("refunds"),
      "SAY: A refund beyond the charge now raises `OverRefund`.",
    ),
    "Run it a few times to be sure.",
    "bin/test tests/test_refunds.py",
  ),
  thenBusy(
    task(
      "storefront codex debounce-search-input",
      "idle",
      "Search fires on every key. Debounce it.",
      edit("debounce"),
      "SAY: Search now waits for a pause of 200 ms.",
    ),
    "Run it a few times to be sure.",
    "bin/test src/search",
  ),
  task(
    "payments-api codex document-webhook-events",
    "idle",
    "Document the webhook events.",
    edit("docs"),
    "SAY: Added `docs/webhooks.md`, with a table of both events.",
  ),
  task(
    "storefront codex translate-checkout",
    "needs_input",
    "Translate the checkout into German.",
    "RUN: ls src/checkout",
    "SAY: The checkout has 48 strings. Should the German text use the formal “Sie” or the informal “du”?",
  ),
  thenBusy(
    task(
      "payments-api claude enable-strict-typing",
      "idle",
      "Turn on strict type checks and fix what they find.",
      "SAY: I have read the code, and am ready to start.",
    ),
    "Run it a few times to be sure.",
    "bin/lint --strict app/",
  ),
  task(
    "infra codex explain-api-rollout",
    "idle",
    "Explain how the API is rolled out.",
    "SAY: `deploy/api.yaml` runs two replicas of the `stable` image, so a rollout is a new tag.",
  ),
  thenBusy(
    task(
      "payments-api codex profile-charge-listing",
      "idle",
      "Listing charges is slow. Profile it.",
      "SAY: I have read the code, and am ready to start.",
    ),
    "Run it a few times to be sure.",
    "bin/bench charges --rows 100000",
  ),
];

/** Given to both agents. Only claude sets CLAUDECODE, so each makes an edit of its own. */
export const TRIED_TWO_WAYS = {
  repo: "storefront",
  name: "format-prices",
  prompt: `Show prices in the shopper's format.\n\n${edit("prices${CLAUDECODE:+-intl}")}\nSAY: Prices now follow the shopper's locale.`,
};

// The demo's sample repositories, and the edits that its agents make in them.

/** Stands for a slow tool: it prints a line a second, so that the terminals have something to show. */
const slowTool = (line: string, steps: number, summary: string) =>
  `#!/bin/sh\nfor n in $(seq ${steps}); do echo "${line} $n/${steps}"; sleep 1; done\necho "${summary}"\n`;

const TOOLS = {
  "bin/test": slowTool("ok $1", 30, "30 passed, 0 failed"),
  "bin/bench": slowTool("$1: round", 30, "median 41 ms"),
  "bin/lint": slowTool("checked package", 30, "no findings"),
};

export const REPOSITORIES: Record<string, Record<string, string>> = {
  storefront: {
    ...TOOLS,
    "README.md": "# Storefront\n\nThe shop's pages: catalogue, cart and checkout.\n",
    ".claude/commands/changelog.md": "---\ndescription: Add this branch to the changelog\n---\nSAY: Added.\n",
    "src/cart/total.ts": `export interface Line {
  price: number;
  quantity: number;
}

export function total(lines: Line[], taxRate: number): number {
  let sum = 0;
  for (const line of lines) {
    sum += line.price * line.quantity * (1 + taxRate);
  }
  return Math.round(sum * 100) / 100;
}
`,
    "src/search/input.ts": `export function watch(input: HTMLInputElement, search: (text: string) => void): void {
  input.addEventListener("input", () => search(input.value));
}
`,
    "src/checkout/legacy-banner.ts": `export function legacyBanner(): HTMLElement {
  const banner = document.createElement("aside");
  banner.className = "banner";
  banner.textContent = "Try our new checkout";
  return banner;
}
`,
  },
  "payments-api": {
    ...TOOLS,
    "README.md": "# Payments API\n\nCharges, refunds and webhooks.\n",
    "app/webhooks.py": `import requests


def deliver(url, event):
    response = requests.post(url, json=event)
    response.raise_for_status()
`,
    "app/refunds.py": `def refund(charge, amount):
    charge.refunded += amount
    charge.save()
`,
  },
  infra: {
    "README.md": "# Infra\n\nHow the shop is deployed.\n",
    "bin/migrate": '#!/bin/sh\necho "applied 0042_orders_index to $2"\n',
    "deploy/api.yaml": "replicas: 2\nimage: payments-api:stable\n",
  },
};

/** By the name of the task. */
export const EDITS: Record<string, Record<string, string>> = {
  rounding: {
    "src/cart/total.ts": `export interface Line {
  /** In cents. */
  price: number;
  quantity: number;
}

/** Tax is rounded once, on the whole cart, as the invoice does it. */
export function total(lines: Line[], taxRate: number): number {
  const net = lines.reduce((sum, line) => sum + line.price * line.quantity, 0);
  return net + Math.round(net * taxRate);
}
`,
    "src/cart/total.test.ts": `import { expect, test } from "vitest";
import { total } from "./total";

test("tax is rounded once", () => {
  const lines = [
    { price: 333, quantity: 1 },
    { price: 333, quantity: 2 },
  ];
  expect(total(lines, 0.19)).toBe(1189);
});
`,
  },
  debounce: {
    "src/search/input.ts": `const PAUSE_MS = 200;

export function watch(input: HTMLInputElement, search: (text: string) => void): void {
  let timer: number | undefined;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(() => search(input.value), PAUSE_MS);
  });
}
`,
  },
  images: {
    "src/catalogue/image.ts": `const WIDTHS = [320, 640, 1280];

export function productImage(id: string, alt: string): HTMLImageElement {
  const image = new Image();
  image.alt = alt;
  image.loading = "lazy";
  image.srcset = WIDTHS.map((width) => \`/images/\${id}-\${width}.avif \${width}w\`).join(", ");
  return image;
}
`,
  },
  prices: {
    "src/cart/price.ts": `const DECIMAL_MARKS: Record<string, string> = { de: ",", fr: ",", en: "." };

export function formatPrice(cents: number, locale: string): string {
  const mark = DECIMAL_MARKS[locale.slice(0, 2)] ?? ".";
  return (cents / 100).toFixed(2).replace(".", mark) + " €";
}
`,
  },
  "prices-intl": {
    "src/cart/price.ts": `export function formatPrice(cents: number, locale: string): string {
  return new Intl.NumberFormat(locale, { style: "currency", currency: "EUR" }).format(cents / 100);
}
`,
  },
  retries: {
    "app/webhooks.py": `import time

import requests

DELAYS = [1, 5, 30, 125]


def deliver(url, event):
    for delay in DELAYS:
        response = requests.post(url, json=event, timeout=10)
        if response.status_code < 500:
            return response.raise_for_status()
        time.sleep(delay)
    raise TimeoutError(f"{url} did not take event {event['id']}")
`,
  },
  refunds: {
    "app/refunds.py": `class OverRefund(Exception):
    pass


def refund(charge, amount):
    if charge.refunded + amount > charge.amount:
        raise OverRefund(charge.id)
    charge.refunded += amount
    charge.save()
`,
  },
  docs: {
    "docs/webhooks.md":
      "# Webhooks\n\nEach event is signed.\n\n| Event | When |\n|---|---|\n| `charge.paid` | A charge succeeds |\n| `refund.made` | A refund is sent |\n",
  },
};

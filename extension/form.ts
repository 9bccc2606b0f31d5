import { errorMessage } from "../src/base/errors";

export function element<Kind extends HTMLElement = HTMLInputElement>(id: string): Kind {
  return document.getElementById(id) as Kind;
}

/** Disables the form during `work`, and shows what that gives or why it failed. */
export async function whileBusy(text: string, work: () => Promise<string | Node>): Promise<void> {
  const [fields, status] = [element<HTMLFieldSetElement>("fields"), element("status")];
  fields.disabled = true;
  status.className = "";
  status.textContent = text;
  try {
    status.replaceChildren(await work());
  } catch (error) {
    status.className = "failed";
    status.textContent = errorMessage(error);
  } finally {
    fields.disabled = false;
  }
}

// The HUD's colours.
const dark = matchMedia("(prefers-color-scheme: dark)");
const follow = (): string => (document.documentElement.dataset.theme = dark.matches ? "dark" : "light");
dark.addEventListener("change", follow);
follow();

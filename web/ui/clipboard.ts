import { toast } from "./toast";

/** Browsers give the clipboard only to HTTPS and localhost. */
export async function copyText(text: string, what: string): Promise<void> {
  try {
    await navigator.clipboard.writeText(text);
    toast(`Copied ${what}.`);
  } catch {
    toast(`The browser refused to copy ${what}. Select it and copy it by hand.`, { failed: true });
  }
}

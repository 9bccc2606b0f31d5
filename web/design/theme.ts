import { cell, storedCell } from "../data/cell";

export type ThemeChoice = "system" | "light" | "dark";

export const themeChoice = storedCell<ThemeChoice>("theme", "system");

/** The theme in force. It changes after the tokens have, so a subscriber can read them. */
export const theme = cell<"light" | "dark">("light");

/** A design token's present value, for what draws without CSS. */
export function token(name: `--${string}`): string {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

export function followTheme(): void {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  function apply(): void {
    const choice = themeChoice.get();
    const name = choice === "system" ? (systemIsDark.matches ? "dark" : "light") : choice;
    document.documentElement.dataset.theme = name;
    document.querySelector("meta[name=theme-color]")?.setAttribute("content", token("--page"));
    theme.set(name);
  }
  systemIsDark.addEventListener("change", apply);
  themeChoice.subscribe(apply);
  apply();
}

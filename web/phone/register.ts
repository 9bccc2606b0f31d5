/** Called once when the page starts, before the login. */
export function registerPhone(): void {}

import { element, whileBusy } from "./form";
import { connect, readOptions } from "./server";

const [url, token] = [element("url"), element("token")];

async function save(): Promise<string> {
  const { origin, protocol, hostname } = new URL(url.value.trim());
  if (!(await chrome.permissions.request({ origins: [`${protocol}//${hostname}/*`] }))) {
    throw new Error(`Capture needs your permission to reach ${hostname}.`);
  }
  const options = { url: origin, token: token.value.trim() };
  const api = connect(options);
  const { scope } = await api.call("GET /api/me");
  if (scope !== "submit" && scope !== "full")
    throw new Error("That token cannot start tasks. It needs the submit scope.");
  await api.call("POST /api/ping");
  await chrome.storage.local.set(options);
  return "Connected and saved.";
}

element<HTMLFormElement>("form").addEventListener("submit", (event) => {
  event.preventDefault();
  void whileBusy("Connecting…", save);
});
void whileBusy("", async () => {
  ({ url: url.value, token: token.value } = await readOptions());
  return "";
});

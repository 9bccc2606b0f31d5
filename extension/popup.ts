import { truncate } from "../src/base/text";
import { element, whileBusy } from "./form";
import { capturePage } from "./page";
import { issueBody, pageReport, taskPrompt } from "./report";
import { connect, readOptions } from "./server";

const TITLE_CHARS = 200;
const [note, report, repo, wholePage] = [element("note"), element("report"), element("repo"), element("whole")];
let screenshot: File | undefined;
let site = "";

async function capture(): Promise<string> {
  const [tab] = await chrome.tabs.query({ active: true, currentWindow: true });
  if (!tab) throw new Error("There is no tab to capture.");
  const page = await capturePage(tab.id, wholePage.checked);
  // The operator may have edited it.
  if (!screenshot) report.value = pageReport(page);
  ({ screenshot } = page);
  site = new URL(page.url).host;
  Object.assign(element("shot"), { src: URL.createObjectURL(screenshot), hidden: false });
  return "";
}

async function open(): Promise<string> {
  const options = await readOptions();
  if (!options.token) {
    await chrome.runtime.openOptionsPage();
    throw new Error("Connect Capture to your server in its options first.");
  }
  // A popup closes at any click beside it.
  note.value = (await chrome.storage.session.get({ note: "" })).note;
  const [{ repos }] = await Promise.all([connect(options).call("GET /api/repos"), capture()]);
  const { repoBySite } = await chrome.storage.local.get({ repoBySite: {} as Record<string, string> });
  repo.replaceChildren(...repos.map(({ path }) => new Option(path, path, false, path === repoBySite[site])));
  return "";
}

const link = (textContent: string, href: string): Node =>
  Object.assign(document.createElement("a"), { textContent, href, target: "_blank" });

async function send(asIssue: boolean): Promise<Node> {
  const options = await readOptions();
  const api = connect(options);
  const text = note.value.trim();
  if (!text) throw new Error("Say what should be done.");
  let sent: Node;
  if (asIssue) {
    const title = truncate(text.split("\n")[0] ?? "", TITLE_CHARS);
    const body = { repo: repo.value, title, body: issueBody(text, report.value) };
    const issue = await api.call("POST /api/issues", { body });
    sent = link(`Filed issue #${issue.number}`, issue.url);
  } else {
    if (!screenshot) throw new Error("This tab was not captured.");
    const form = new FormData();
    form.set("file", screenshot);
    const { path } = await api.call("POST /api/uploads", { form });
    const body = { repoPath: repo.value, prompt: taskPrompt(text, report.value), images: [path] };
    const started = await api.call("POST /api/sessions", { body });
    sent =
      "held" in started
        ? link("The task is held, and starts later", options.url)
        : link(`Started ${started.desig}`, `${options.url}/s/${started.desig}`);
  }
  const { repoBySite } = await chrome.storage.local.get({ repoBySite: {} });
  await chrome.storage.local.set({ repoBySite: { ...repoBySite, [site]: repo.value } });
  await chrome.storage.session.set({ note: (note.value = "") });
  return sent;
}

note.addEventListener("input", () => chrome.storage.session.set({ note: note.value }));
wholePage.addEventListener("change", () => whileBusy("Capturing…", capture));
element("options").addEventListener("click", () => chrome.runtime.openOptionsPage());
element<HTMLFormElement>("form").addEventListener("submit", (event) => {
  event.preventDefault();
  void whileBusy("Sending…", () => send(event.submitter?.id === "issue"));
});
void whileBusy("Capturing…", open).then(() => note.focus());

// Reads a tab through the debugger. Chromium replays the errors that it has kept, so no script runs in pages beforehand.

/** The tallest picture that models take. */
const MAX_HEIGHT_PX = 8000;
/** Models take 5 MB of base64 for one picture. */
const MAX_PNG_CHARS = 4_500_000;

export interface PageFacts {
  url: string;
  title: string;
  consoleErrors: string[];
  failedRequests: string[];
}

export interface Capture extends PageFacts {
  screenshot: File;
}

interface Event {
  type?: string;
  args?: { value?: unknown; description?: string }[];
  exceptionDetails?: { text: string; exception?: { description?: string } };
  entry?: { source: string; level: string; text: string; url?: string };
}

export async function capturePage(tabId: number, wholePage: boolean): Promise<Capture> {
  const target = { tabId };
  const send = <Result>(method: string, params?: object) => chrome.debugger.sendCommand<Result>(target, method, params);
  const [consoleErrors, failedRequests]: [string[], string[]] = [[], []];
  function listen(source: { tabId?: number }, _method: string, params: unknown): void {
    const { type, args, exceptionDetails: thrown, entry } = params as Event;
    if (source.tabId !== tabId) return;
    if (args && (type === "error" || type === "assert")) {
      consoleErrors.push(args.map((arg) => arg.description ?? String(arg.value)).join(" "));
    } else if (thrown) consoleErrors.push(`Uncaught ${thrown.exception?.description ?? thrown.text}`);
    else if (entry?.level !== "error") return;
    else if (entry.source === "network") failedRequests.push(`${entry.url} ${entry.text}`);
    else consoleErrors.push(entry.text);
  }
  await chrome.debugger.attach(target, "1.3").catch((error: Error) => {
    throw new Error(`This tab cannot be captured: ${error.message}`);
  });
  chrome.debugger.onEvent.addListener(listen);
  try {
    await send("Runtime.enable");
    await send("Log.enable");
    const { targetInfo } = await send<{ targetInfo: { url: string; title: string } }>("Target.getTargetInfo");
    const metrics = await send<{ cssContentSize: { width: number; height: number } }>("Page.getLayoutMetrics");
    const { width, height } = metrics.cssContentSize;
    const clip = { x: 0, y: 0, width, height: Math.min(height, MAX_HEIGHT_PX), scale: 1 / devicePixelRatio };
    async function shoot(format: string): Promise<[string, string]> {
      const params = { format, ...(wholePage && { clip, captureBeyondViewport: true }) };
      return [format, (await send<{ data: string }>("Page.captureScreenshot", params)).data];
    }
    const png = await shoot("png");
    const [format, data] = png[1].length > MAX_PNG_CHARS ? await shoot("jpeg") : png;
    const bytes = Uint8Array.from(atob(data), (char) => char.charCodeAt(0));
    const screenshot = new File([bytes], `screenshot.${format}`, { type: `image/${format}` });
    return { url: targetInfo.url, title: targetInfo.title, consoleErrors, failedRequests, screenshot };
  } finally {
    chrome.debugger.onEvent.removeListener(listen);
    await chrome.debugger.detach(target);
  }
}

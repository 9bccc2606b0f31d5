// Which DevTools commands a relay passes on. They drive web pages, and reach no file, process or browser setting.
import type { Fields } from "./devtools";

const words = (text: string): Set<string> => new Set(text.trim().split(/\s+/));

const DOMAINS = words(`Accessibility Animation Audits CSS CacheStorage Console DOM DOMDebugger DOMSnapshot DOMStorage
  Debugger Emulation Fetch IO IndexedDB Input Inspector Log Network Overlay Page Performance Profiler Runtime Storage`);
const FURTHER = words(`Browser.getVersion Browser.getWindowBounds Browser.getWindowForTarget Browser.setWindowBounds
  Browser.setDownloadBehavior Browser.cancelDownload Target.activateTarget Target.attachToTarget Target.closeTarget
  Target.createBrowserContext Target.createTarget Target.detachFromTarget Target.disposeBrowserContext
  Target.getBrowserContexts Target.getTargetInfo Target.getTargets Target.setAutoAttach Target.setDiscoverTargets`);
const EXCEPTED = words(`DOM.setFileInputFiles DOM.getFileInfo Network.loadNetworkResource Page.handleFileChooser
  Page.addCompilationCache Page.crash`);
const WEB_SCHEMES = ["http:", "https:"];

export function isWebUrl(text: unknown): boolean {
  return typeof text === "string" && (text === "about:blank" || WEB_SCHEMES.includes(URL.parse(text)?.protocol ?? ""));
}

/** Not the browser's own pages and extensions, which have rights that no web page has. A new tab has no URL yet. */
export function isWebTarget(url: string): boolean {
  return /^(?:$|https?:|blob:(?:https?:|null)|data:|about:(?:blank|srcdoc)|chrome-error:)/.test(url);
}

/** Null for a command that may pass. */
export function refusal(method: string, params: Fields): string | null {
  if (!FURTHER.has(method) && (!DOMAINS.has(method.split(".")[0] ?? "") || EXCEPTED.has(method))) return method;
  const namesScript = method.startsWith("Debugger.");
  if (params.url !== undefined && !namesScript && !isWebUrl(params.url)) return "a URL that is not http or https";
  if (method === "Input.dispatchDragEvent" && Object(params.data).files?.length) return "dropping files";
  if (params.proxyServer !== undefined || params.proxyBypassList !== undefined) return "another proxy";
  if (params.originsWithUniversalNetworkAccess !== undefined) return "universal network access";
  // Such a session's messages would travel inside others, unseen.
  const attaches = method === "Target.attachToTarget" || (method === "Target.setAutoAttach" && params.autoAttach);
  return attaches && params.flatten !== true ? "a session without flatten" : null;
}

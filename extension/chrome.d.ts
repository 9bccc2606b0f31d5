// The few extension APIs that Capture uses.
declare const chrome: {
  tabs: { query(filter: { active: true; currentWindow: true }): Promise<{ id: number }[]> };
  debugger: {
    attach(target: { tabId: number }, version: string): Promise<void>;
    detach(target: { tabId: number }): Promise<void>;
    sendCommand<Result>(target: { tabId: number }, method: string, params?: object): Promise<Result>;
    onEvent: Record<
      "addListener" | "removeListener",
      (listener: (source: { tabId?: number }, method: string, params: unknown) => void) => void
    >;
  };
  storage: Record<
    "local" | "session",
    { get<Values extends object>(defaults: Values): Promise<Values>; set(values: object): Promise<void> }
  >;
  permissions: { request(wanted: { origins: string[] }): Promise<boolean> };
  runtime: { openOptionsPage(): Promise<void> };
};

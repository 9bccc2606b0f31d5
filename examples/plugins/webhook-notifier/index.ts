// Posts a line to a chat webhook when a session needs you, and when its pull request merges.
// Its config.json is { "url": "https://…" }. The body is { "text": "…" }, which Slack and Mattermost accept.
import type { Register, UiNode } from "shepherd/plugin";

const TIMEOUT_MS = 10_000;

export const register: Register = (ctx) => {
  const { url } = ctx.config;
  if (typeof url !== "string") throw new Error('Put { "url": "https://…" } into config.json in the plugin\'s folder.');

  function show(): void {
    const sent = ctx.state.get<number>("sent") ?? 0;
    const children: UiNode[] = [
      { type: "key-value", props: { pairs: [{ key: "Messages sent", value: sent }] } },
      { type: "action-button", props: { label: "Send a test", route: { method: "POST", path: "test" } } },
    ];
    ctx.publishStatus({ sent });
    ctx.publishUI({ schemaVersion: 1, slot: "settings-panel", root: { type: "stack", children } });
  }

  const send = async (text: string): Promise<void> => {
    const response = await fetch(url, {
      method: "POST",
      headers: { "content-type": "application/json" },
      // In a chat, <…> mentions people and makes links.
      body: JSON.stringify({ text: text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;") }),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (!response.ok) throw new Error(`The webhook answered ${response.status}.`);
    ctx.state.set("sent", (ctx.state.get<number>("sent") ?? 0) + 1);
    show();
  };

  ctx.events.subscribe(async (event, data) => {
    const { id, changes } = data as { id: string; changes?: { phase?: string } };
    if (event === "session:archived") return ctx.state.delete(`merged ${id}`);
    const session = event === "session:changed" || event === "session:git" ? ctx.sessions.get(id) : null;
    if (!session) return;
    if (changes?.phase === "needs_input") await send(`${session.desig} ${session.name} needs you.`);
    if (event !== "session:git" || session.pr?.state !== "merged" || ctx.state.get(`merged ${id}`)) return;
    ctx.state.set(`merged ${id}`, true);
    await send(`${session.desig} merged: ${session.pr.title}`);
  });
  ctx.route("POST", "test", async () => {
    await send("A test from Shepherd.");
    return new Response("Sent.");
  });
  show();
};

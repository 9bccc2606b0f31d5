// The command hook of claude and codex: hands the event on standard input to the server. Whatever goes wrong, it says
// nothing and succeeds, so that an agent never notices a server that is down.

/** Longer than the server holds a hook, shorter than the agent waits for one. */
const REPLY_TIMEOUT_MS = 5000;

async function relay(): Promise<void> {
  const { SHEPHERD_HOOKS_URL: url = "", SHEPHERD_INGRESS_HEADER_FILE: headerFile = "" } = process.env;
  const event: Record<string, unknown> = await Bun.stdin.json();
  await noteConversation(event).catch(() => null);
  const [name = "", value = ""] = (await Bun.file(headerFile).text()).trim().split(/:\s*(.*)/);
  // The session's key must not travel through the user's proxy.
  process.env.NO_PROXY = process.env.no_proxy = "*";
  const response = await fetch(url, {
    method: "POST",
    headers: { [name]: value, "content-type": "application/json" },
    body: JSON.stringify({ ...event, tool_response: undefined }),
    signal: AbortSignal.timeout(REPLY_TIMEOUT_MS),
  });
  const reply = (await response.json()) as { hookSpecificOutput?: unknown };
  if (reply.hookSpecificOutput) await Bun.write(Bun.stdout, JSON.stringify(reply));
}

/** Leaves word of the conversation, for a server that comes back only after the agent has gone. */
async function noteConversation(event: Record<string, unknown>): Promise<void> {
  const path = process.env.SHEPHERD_CONVERSATION_FILE;
  const opens = event.hook_event_name === "SessionStart" || event.hook_event_name === "UserPromptSubmit";
  if (path && opens && event.transcript_path && !event.agent_id) await Bun.write(path, String(event.session_id));
}

relay().catch(() => null);

import { inSeconds, type ModelApi, newId, textsOf } from "./api";

export const openai: ModelApi = {
  name: "openai",
  turns: (body) =>
    (body.input ?? []).map((item) => ({
      fromModel: item.role === "assistant" || (item.type ?? "").endsWith("_call"),
      text: item.role === "user" ? textsOf(item.content).join("\n") : "",
    })),
  tools: (body) =>
    [body, ...(body.input ?? [])]
      .flatMap((holder) => holder.tools ?? [])
      .flatMap((tool) => tool.tools ?? tool)
      .flatMap((tool) => tool.name ?? tool.type ?? []),
  // Newer models get one `exec` tool that takes JavaScript instead of a tool per action.
  shellCall: (cmd, tools) =>
    tools.includes("exec")
      ? { name: "exec", input: `text(await tools.exec_command(${JSON.stringify({ cmd })}))` }
      : { name: "exec_command", input: { cmd } },
  askCall: ({ question, options }) => ({
    name: "request_user_input_async",
    input: { questions: [{ title: question, options: options.map(({ label }) => label) }] },
  }),
  usageHeaders: (short, weekly, resetSeconds) => ({
    "x-codex-primary-used-percent": short,
    "x-codex-primary-window-minutes": 300,
    "x-codex-primary-reset-at": inSeconds(resetSeconds),
    "x-codex-secondary-used-percent": weekly,
    "x-codex-secondary-window-minutes": 10080,
    "x-codex-secondary-reset-at": inSeconds(86400),
  }),
  error: (status, resetSeconds) => ({
    error: {
      message: `Scripted ${status}`,
      ...(resetSeconds && { type: "usage_limit_reached", resets_at: inSeconds(resetSeconds) }),
    },
  }),
  writer(emit, model) {
    const response = { id: newId("resp"), model, output: [] as object[] };
    emit("response.created", { response });
    const done = (item: object) =>
      emit("response.output_item.done", { output_index: response.output.push(item) - 1, item });
    return {
      async text(chunks) {
        const item = { type: "message", id: newId("msg"), role: "assistant", content: [] };
        const output_index = response.output.length;
        let text = "";
        emit("response.output_item.added", { output_index, item });
        for await (const delta of chunks) {
          text += delta;
          emit("response.output_text.delta", { item_id: item.id, output_index, content_index: 0, delta });
        }
        done({ ...item, content: [{ type: "output_text", text }] });
      },
      tool({ name, input }) {
        const [tool, namespace] = name.split(".").toReversed();
        const call = { call_id: newId("call"), namespace, name: tool };
        if (typeof input === "string") done({ type: "custom_tool_call", ...call, input });
        else done({ type: "function_call", ...call, arguments: JSON.stringify(input) });
      },
      end() {
        const usage = {
          input_tokens: 150,
          input_tokens_details: { cached_tokens: 50 },
          output_tokens: 20,
          total_tokens: 170,
        };
        emit("response.completed", { response: { ...response, usage } });
        return response;
      },
    };
  },
};

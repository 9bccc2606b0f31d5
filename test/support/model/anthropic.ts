import { inSeconds, type ModelApi, newId, textsOf } from "./api";

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

type Block = { type: string; [field: string]: unknown };

export const anthropic: ModelApi = {
  name: "anthropic",
  // One turn per block: after a failed or interrupted reply the CLI merges several prompts into one message.
  turns: (body) =>
    (body.messages ?? []).flatMap(({ role, content }) =>
      textsOf(content).map((text) => ({ fromModel: role === "assistant", text })),
    ),
  tools: (body) => (body.tools ?? []).flatMap((tool) => tool.name ?? []),
  shellCall: (command) => ({ name: "Bash", input: { command, description: "Scripted command" } }),
  askCall: (question) => ({ name: "AskUserQuestion", input: { questions: [{ ...question, multiSelect: false }] } }),
  usageHeaders: (short, weekly, resetSeconds) => ({
    "anthropic-ratelimit-unified-status": short >= 100 ? "rejected" : "allowed",
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
    "anthropic-ratelimit-unified-reset": inSeconds(resetSeconds),
    "anthropic-ratelimit-unified-5h-utilization": short / 100,
    "anthropic-ratelimit-unified-5h-reset": inSeconds(resetSeconds),
    "anthropic-ratelimit-unified-7d-utilization": weekly / 100,
    "anthropic-ratelimit-unified-7d-reset": inSeconds(86400),
  }),
  error: (status) => ({
    type: "error",
    error: { type: ERROR_TYPES[status] ?? "api_error", message: `Scripted ${status}` },
  }),
  writer(emit, model) {
    const usage = {
      input_tokens: 100,
      cache_creation_input_tokens: 10,
      cache_read_input_tokens: 50,
      output_tokens: 20,
    };
    const content: Block[] = [];
    const message = { id: newId("msg"), type: "message", role: "assistant", model, content, stop_reason: null, usage };
    emit("message_start", { message });
    const open = (block: Block) => emit("content_block_start", { index: content.length, content_block: block });
    const delta = (value: Block) => emit("content_block_delta", { index: content.length, delta: value });
    const close = (block: Block) => emit("content_block_stop", { index: content.push(block) - 1 });
    return {
      async text(chunks) {
        let text = "";
        open({ type: "text", text });
        for await (const chunk of chunks) {
          text += chunk;
          delta({ type: "text_delta", text: chunk });
        }
        close({ type: "text", text });
      },
      tool({ name, input }) {
        const block = { type: "tool_use", id: newId("toolu"), name, input };
        open({ ...block, input: {} });
        delta({ type: "input_json_delta", partial_json: JSON.stringify(input) });
        close(block);
      },
      end() {
        const stop_reason = content.at(-1)?.type === "tool_use" ? "tool_use" : "end_turn";
        emit("message_delta", { delta: { stop_reason, stop_sequence: null }, usage });
        emit("message_stop", {});
        return { ...message, stop_reason };
      },
    };
  },
};

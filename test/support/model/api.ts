// What the scripted model needs to know of a vendor's wire format.
export type Turn = { fromModel: boolean; text: string };
export type ToolCall = { name: string; input: unknown };
export type Question = { question: string; header: string; options: { label: string; description: string }[] };
export type Emit = (type: string, data: object) => void;

/** The parts of either API's request that are read. */
export interface RequestBody {
  model: string;
  stream?: boolean;
  tools?: Tool[];
  messages?: { role: string; content: Content }[];
  input?: { type?: string; role?: string; content?: Content; tools?: Tool[] }[];
  output_config?: Output;
  text?: Output;
  [other: string]: unknown;
}
type Content = string | { text?: string }[];
type Tool = { name?: string; type?: string; tools?: Tool[] };
type Output = { effort?: string; format?: { schema?: { properties?: { title?: unknown } } } };

export interface ModelApi {
  name: "anthropic" | "openai";
  turns(body: RequestBody): Turn[];
  tools(body: RequestBody): string[];
  shellCall(command: string, tools: string[]): ToolCall;
  askCall(question: Question): ToolCall;
  usageHeaders(shortPercent: number, weeklyPercent: number, resetSeconds: number): Record<string, string | number>;
  error(status: number, resetSeconds?: number): object;
  writer(
    emit: Emit,
    model: string,
  ): {
    text(chunks: Iterable<string> | AsyncIterable<string>): Promise<void>;
    tool(call: ToolCall): void;
    end(): object;
  };
}

export const newId = (prefix: string) => `${prefix}_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;
export const inSeconds = (seconds: number) => Math.floor(Date.now() / 1000) + seconds;
export const textsOf = (content: Content = []) =>
  typeof content === "string" ? [content] : content.map((part) => part.text ?? "");

import { optionError } from "../validation/errors";
import { type Fields, isFields } from "../validation/is-object";
import type { AnyMessage } from "./message";
import { callOf, type Piece, readPart, resultOf, type ToolStep, toolSteps } from "./read-part";

/** A message of any framework, in one shape. */
export interface ReadMessage {
  /** "user", "assistant", "system", "tool", or the host's own word. */
  readonly role: string;
  readonly name: string | undefined;
  readonly id: string | undefined;
  readonly hidden: boolean;
  /** Read on demand, so that the content of a message that is left out is never refused. */
  pieces(): Piece[];
}

const ROLES = new Map(
  Object.entries({
    user: ["user", "human"],
    assistant: ["assistant", "ai", "model"],
    system: ["system", "developer", "activity", "signal"],
    tool: ["tool", "function", "toolresult", "tool_result", "ipython", "observation"],
  }).flatMap(([role, names]) => names.map((name) => [name, role] as const)),
);
/** The items of OpenAI's Responses and Agents SDK that hold neither words nor a tool's call or result. */
const OTHER_ITEM = /^(?:reasoning|compaction|unknown|remove|item_reference|image_generation_call)$|^mcp_/;

/** `place` names it in an error, which never quotes it. */
export function readMessage(message: AnyMessage, place: string | number): ReadMessage {
  const refuse = (problem: string): never => {
    throw optionError(typeof place === "number" ? `messages[${place}]` : place, problem);
  };
  const fields = isFields(message)
    ? unwrapped(message)
    : refuse("expected a message, such as { role, content }");
  const type = typeof fields.type === "string" ? fields.type : "";
  const role = roleOf(fields, type);
  const common = { name: textOf(fields.name)?.trim(), id: textOf(fields.id), hidden: Boolean(fields.hidden) };
  if (role) return { role, ...common, pieces: () => piecesOf(fields, role, refuse) };
  const steps = toolSteps(fields, type) ?? (OTHER_ITEM.test(type) ? [] : refuse("it needs a role"));
  return { role: "tool", ...common, pieces: () => steps };
}

/** What the author wrote, without tool calls or reasoning. */
export function textIn(pieces: readonly Piece[]): string {
  return pieces.filter((piece) => piece !== "" && typeof piece === "string").join("\n");
}

/** For a walk past the window, where one unreadable old message must not stop the chat. */
export function readMessageOrSkip(
  message: AnyMessage | undefined,
): (ReadMessage & { text: string }) | undefined {
  try {
    const read = readMessage(message as AnyMessage, 0);
    const pieces = read.role === "system" ? [] : read.pieces();
    return { ...read, pieces: () => pieces, text: read.role === "tool" ? "" : textIn(pieces) };
  } catch {
    return undefined;
  }
}

function textOf(value: unknown): string | undefined {
  return (typeof value === "string" && value !== "") || typeof value === "number" ? String(value) : undefined;
}

/** LangChain's messages, as its checkpoints and its histories store them. */
function unwrapped(message: Fields): Fields {
  if (message.lc && isFields(message.kwargs) && Array.isArray(message.id))
    return {
      ...message.kwargs,
      type: `${message.id.at(-1)}`.replace(/Message(?:Chunk)?$/, "").toLowerCase(),
    };
  const isStored = isFields(message.data) && !("content" in message) && ROLES.has(message.type as string);
  return isStored ? { ...(message.data as Fields), type: message.type } : message;
}

function roleOf({ role, parts }: Fields, type: string): string | undefined {
  if (typeof role === "string" && role.trim()) return ROLES.get(role.trim().toLowerCase()) ?? role.trim();
  // Gemini lets the user's role be left out.
  return (
    ROLES.get(type) ??
    (role == null && !type && Array.isArray(parts) && parts.every(isFields) ? "user" : undefined)
  );
}

function piecesOf(message: Fields, role: string, refuse: (problem: string) => never): Piece[] {
  const read = (field: string, body: unknown): Piece[] => {
    if (body === undefined || body === null) return [];
    if (typeof body === "string") return [body];
    if (!Array.isArray(body)) return refuse(`its ${field} must be a string or an array of parts`);
    return body.flatMap((part, at) => readPart(part) ?? refuse(`its ${field}[${at}] is of no known shape`));
  };
  const { content, parts, refusal, function_call: oldCall } = message;
  const listed = message.tool_calls ?? message.toolCalls ?? message.toolInvocations;
  const calls = [listed, oldCall].flat().filter(isFields).map(callOf);
  if (role === "tool" && !holdsSteps(content) && !parts) return [stepOf(message)];
  // Mastra's `content.content` repeats only the last of its texts.
  if (isFields(content) && Array.isArray(content.parts))
    return piecesOf(textIn(read("parts", content.parts)) ? { parts: content.parts } : content, role, refuse);
  if (!("content" in message || "parts" in message || "audio" in message || listed || oldCall || refusal))
    refuse("it has neither content nor parts");
  const elsewhere = [refusal, (message.audio as Fields | undefined)?.transcript, message.text].find(textOf);
  const own = read("content", content || (elsewhere ?? content));
  const beside = read("parts", parts);
  // Where both are given, one repeats the other's text.
  const pieces = textIn(beside).trim() && !textIn(own).trim() ? beside : [...own, ...beside.filter(isFields)];
  return [...(pieces as Piece[]), ...calls];
}

/** A window names its steps so, and a server is sent them again. */
function stepOf(message: Fields): ToolStep {
  const [, tool, kind] = /^(.+) (call|result)$/.exec(`${message.name}`) ?? [];
  return { ...resultOf(message), ...(tool && { tool, kind: kind as ToolStep["kind"] }) };
}

function holdsSteps(content: unknown): boolean {
  return Array.isArray(content) && content.some((part) => isFields(part) && /tool|call/.test(`${part.type}`));
}

import { type Fields, isFields } from "../validation/is-object";

/** A tool's call or result. A result often has only its call's id, and no name. */
export interface ToolStep {
  readonly kind: "call" | "result";
  readonly callId: unknown;
  readonly tool: unknown;
  readonly value: unknown;
  readonly failed?: boolean;
}

export interface Media {
  readonly kind: "picture" | "clip";
}

/** What a message is made of, whichever framework wrote it. */
export type Piece = string | ToolStep | Media;

const NOT_SAID = /reason|think|thought|summary|file|document|text-plain|source|citation|search_result|^data/;
// The result of an `image_generation_call` is the picture's bytes.
const CALL = /^(?!image)(?:\w+_)?(?:tool[-_]?(?:call|use)|call|function|custom)$|^mcp_approval_request$/i;
const RESULT = /(?:tool|call|function|execution)[-_]?(?:result|response|output)$/i;
const UNTYPED_WITHOUT_TEXT = /^(?:executableCode|codeExecutionResult|thought|cachePoint|reasoning|video)/;

/** Nothing if the part is of no known shape, or should hold text and does not. */
export function readPart(part: unknown): Piece[] | undefined {
  if (typeof part === "string") return [part];
  if (!isFields(part)) return undefined;
  const type = typeof part.type === "string" ? part.type : "";
  const other = toolSteps(part, type) ?? mediaOf(part, type);
  if (other) return typeof part.transcript === "string" ? [...other, part.transcript] : other;
  return part.thought === true || NOT_SAID.test(type) ? [] : wordsOf(part, type);
}

function wordsOf(part: Fields, type: string): Piece[] | undefined {
  const said = [part.text, part.content, part.value, part[type], (part.text as Fields | undefined)?.value];
  const text = said.find((value) => typeof value === "string");
  // What any other part of a tool holds is not the speaker's words.
  if (text !== undefined) return [/tool|_result$/i.test(`${part.part_kind ?? type}`) ? resultOf(part) : text];
  // Frameworks keep adding kinds of part, and one without text has nothing for the model.
  if (type) return /(?:^|_)text$/.test(type) ? undefined : [];
  return Object.keys(part).some((key) => UNTYPED_WITHOUT_TEXT.test(key)) ? [] : undefined;
}

function mediaOf(part: Fields, type: string): Media[] | undefined {
  const file = (part.inlineData ?? part.fileData ?? part) as Fields;
  const kind = `${file.mediaType ?? file.mimeType ?? file.mime_type ?? type}`;
  if (/^(?:input_)?image/.test(kind)) return [{ kind: "picture" }];
  if (/^(?:input_|output_)?(?:video|audio)/.test(kind)) return [{ kind: "clip" }];
  return file === part ? undefined : [];
}

/** The steps of a part, or of a Responses item, that stands for a tool's use. */
export function toolSteps(part: Fields, type: string): ToolStep[] | undefined {
  if (isFields(part.functionCall)) return [callOf(part.functionCall)];
  if (isFields(part.functionResponse)) return [resultOf(part.functionResponse)];
  if (isFields(part.toolInvocation)) return callWithResult(part.toolInvocation);
  if (RESULT.test(type)) return [resultOf(part)];
  if (CALL.test(type) || type === "dynamic-tool") return callWithResult(part);
  if (!type.startsWith("tool-") || !("toolCallId" in part && "state" in part)) return undefined;
  return callWithResult({ ...part, toolName: type.slice("tool-".length) });
}

function callIdOf(part: Fields): unknown {
  return part.toolCallId ?? part.call_id ?? part.callId ?? part.tool_use_id ?? part.tool_call_id ?? part.id;
}

export function callOf(part: Fields): ToolStep {
  const call = (part.function ?? part.custom ?? part) as Fields;
  // OpenAI's own tools are named by their items' type, and each has its own word for its arguments.
  const builtIn = /^(?!function|tool)(\w+)_call$/.exec(`${part.type}`)?.[1];
  const value =
    call.arguments ?? call.args ?? call.input ?? call.action ?? call.operation ?? call.queries ?? call.code;
  return {
    kind: "call",
    callId: callIdOf(part),
    tool: call.toolName ?? call.name ?? builtIn,
    value: value ?? {},
  };
}

export function resultOf(part: Fields): ToolStep {
  const error = part.errorText ?? part.error;
  return {
    kind: "result",
    callId: callIdOf(part),
    tool: part.toolName ?? part.name,
    value: error ?? part.output ?? part.result ?? part.response ?? part.content,
    failed: Boolean(error ?? part.is_error ?? part.isError) || part.status === "error",
  };
}

/** UI messages keep a call and, once it has come, its result in one part. */
function callWithResult(part: Fields): ToolStep[] {
  const output = part.state === "output-denied" ? { type: "execution-denied" } : part.output;
  const hasResult = (output ?? part.result ?? part.errorText) !== undefined;
  return hasResult ? [callOf(part), resultOf({ ...part, output })] : [callOf(part)];
}

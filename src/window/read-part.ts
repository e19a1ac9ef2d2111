import { type Fields, isFields, isObject } from "../validation/is-object";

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
const CALL = /^(?:\w+_)?(?:tool[-_](?:call|use)|function(?:_call)?|custom)$/;
const RESULT = /^(?:\w+_)?(?:tool[-_]result|call_(?:output|result))$/;
const UNTYPED_WITHOUT_TEXT = /^(?:executableCode|codeExecutionResult|thought|cachePoint|reasoning|video)/;

/** Nothing if the part is of no known shape, or should hold text and does not. */
export function readPart(part: unknown): Piece[] | undefined {
  if (typeof part === "string") return [part];
  if (!isFields(part)) return undefined;
  const type = typeof part.type === "string" ? part.type : "";
  const other = toolSteps(part, type) ?? mediaOf(part, type);
  if (other) return other;
  if (part.thought === true || NOT_SAID.test(type)) return [];
  const said = [part.text, part.content, part.value, part.refusal, (part.text as Fields | undefined)?.value];
  const text = said.find((value) => typeof value === "string");
  if (text !== undefined) return [text];
  // Frameworks keep adding kinds of part, and one without text has nothing for the model.
  if (type) return /(?:^|_)text$/.test(type) ? undefined : [];
  return Object.keys(part).some((key) => UNTYPED_WITHOUT_TEXT.test(key)) ? [] : undefined;
}

function mediaOf(part: Fields, type: string): Media[] | undefined {
  const file = (part.inlineData ?? part.fileData ?? part) as Fields;
  const kind = `${file.mediaType ?? file.mimeType ?? file.mime_type ?? type}`;
  if (/^(?:input_)?image/.test(kind)) return [{ kind: "picture" }];
  if (/^(?:input_)?(?:video|audio)/.test(kind)) return [{ kind: "clip" }];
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
  const value = call.arguments ?? call.args ?? call.input ?? {};
  return { kind: "call", callId: callIdOf(part), tool: call.toolName ?? call.name, value };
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
  const hasResult = (part.output ?? part.result ?? part.errorText) !== undefined;
  return hasResult ? [callOf(part), resultOf(part)] : [callOf(part)];
}

/** A step's value without the wrapping that frameworks give it, and without the bytes of any picture. */
export function stepText({ value, failed }: ToolStep): string {
  const text = valueText(value);
  return failed ? `Error: ${text}` : text;
}

function valueText(value: unknown): string {
  if (typeof value === "string") return value;
  if (Array.isArray(value) && value.length > 0 && value.every(isContentPart))
    return value
      .flatMap((part) => readPart(part)?.filter((piece) => typeof piece === "string") ?? [])
      .join("\n");
  if (isContentPart(value) && !("value" in value)) return valueText([value]);
  const { type, value: wrapped, reason } = (isObject(value) ? value : {}) as Fields;
  if (type === "execution-denied") return `The call was denied. ${reason ?? ""}`.trim();
  if (wrapped !== undefined && /^(?:(?:error-)?(?:text|json)|content)$/.test(`${type}`))
    return `${`${type}`.startsWith("error") ? "Error: " : ""}${valueText(wrapped)}`;
  return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item)) ?? "";
}

function isContentPart(value: unknown): value is Fields {
  if (!isFields(value) || typeof value.type !== "string") return false;
  if (/^(?:input_|output_)?text$/.test(value.type)) return typeof (value.text ?? value.content) === "string";
  const hasBytes = ["data", "source", "image", "image_url", "file_data"].some((key) => key in value);
  return hasBytes && /^(?:input_)?(?:image|media|audio|file|document)/.test(value.type);
}

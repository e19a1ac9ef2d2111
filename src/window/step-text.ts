import { type Fields, isFields } from "../validation/is-object";
import type { ToolStep } from "./read-part";
import { toJson } from "./state";

const MEDIA_TYPE = /^(?:input_|computer_)?(?:image|screenshot|media|audio|file|document)/;
const BYTES_FIELDS = ["data", "image", "image_url", "file", "file_data"];

/** A call's arguments as they are. A result loses the wrapping that frameworks give it, and the bytes of any file. */
export function stepText({ kind, value, failed }: ToolStep, place: string): string {
  const text = kind === "call" ? asText(value, place) : resultText(value, place);
  return failed ? `Error: ${text}` : text;
}

function asText(value: unknown, place: string): string {
  if (value === undefined || value === null) return "";
  return typeof value === "string" ? value : JSON.stringify(toJson(value, place));
}

function resultText(value: unknown, place: string): string {
  if (Array.isArray(value) && value.some((part) => isFields(part) && textOfPart(part) !== undefined))
    return value.flatMap((part) => resultText(part, place) || []).join("\n");
  if (!isFields(value)) return asText(value, place);
  const { type, value: wrapped, reason, providerOptions: _, ...others } = value;
  if (type === "execution-denied") return `The call was denied. ${reason ?? ""}`.trim();
  const isWrapper =
    /^(?:(?:error-)?(?:text|json)|content)$/.test(`${type}`) && Object.keys(others).length === 0;
  if (!isWrapper) return textOfPart(value) ?? asText(value, place);
  const text = type === "content" ? resultText(wrapped, place) : asText(wrapped, place);
  return `${type}`.startsWith("error") ? `Error: ${text}` : text;
}

/** Empty for a picture or a file, and nothing for a record that only has such a `type`. */
function textOfPart(part: Fields): string | undefined {
  const [type, text] = [`${part.type}`, part.text ?? part.content];
  if (/^(?:input_|output_)?text$/.test(type)) return typeof text === "string" ? text : undefined;
  const hasBytes = isFields(part.source) || BYTES_FIELDS.some((field) => field in part);
  return hasBytes && MEDIA_TYPE.test(type) ? "" : undefined;
}

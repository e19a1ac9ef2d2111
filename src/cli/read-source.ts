import { Option } from "@commander-js/extra-typings";
import { type Content, type ImportProblem, readContent } from "../features";
import { type CompileOptions, compile, type Template } from "../template/compile";
import { containerOf, kindOf } from "../validation/file-kind";
import { fromJsonText } from "../validation/json-text";
import { decode, readBytesWith } from "./read-text";

export type Source = Content | { readonly kind: "template"; readonly template: Template };

export const dialectOption = new Option(
  "--dialect <application>",
  "whose macros a text file uses (default: marinara)",
).choices(["marinara", "sillytavern"] as const);

export const delimitersOption = new Option(
  "--delimiters <spelling>",
  "which tags are read (default: both)",
).choices(["both", "braces", "angles"] as const);

/** A card, a preset or a lorebook, and else a template. */
export function readSource(path: string, { delimiters, dialect }: CompileOptions): Promise<Source> {
  return readBytesWith(path, (bytes) => {
    if (containerOf(bytes)) return readContent(bytes);
    // The line ends that an editor saved are not part of the prompt.
    const text = decode(bytes).replace(/\r\n?/g, "\n");
    const isExport = /\.jsonl?$/i.test(path) || kindOf(fromJsonText(text));
    return isExport
      ? readContent(text)
      : { kind: "template", template: compile(text, { delimiters, dialect }) };
  });
}

export function problemsOf(source: Source): readonly ImportProblem[] {
  if (source.kind === "template") return [];
  return (source.kind === "card" ? source.card : source.kind === "preset" ? source.preset : source.book)
    .problems;
}

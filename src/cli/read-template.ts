import { Option } from "@commander-js/extra-typings";
import { type CompileOptions, compile, type Template } from "../template/compile";
import { readWith } from "./read-text";

export const delimitersOption = new Option(
  "--delimiters <spelling>",
  "which tags are read (default: both)",
).choices(["both", "braces", "angles"] as const);

export function readTemplate(path: string, { delimiters }: CompileOptions): Promise<Template> {
  // The line ends that an editor saved are not part of the prompt.
  return readWith(path, (text) => compile(text.replace(/\r\n?/g, "\n"), { delimiters }));
}

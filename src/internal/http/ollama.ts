import { field } from "./reply";

/** Finds a model in one of Ollama's lists, where a name without a tag stands for `:latest`. */
export function findOllamaModel(models: readonly unknown[], model: string): unknown {
  const plain = (name: unknown): unknown =>
    typeof name === "string" && name.toLowerCase().replace(/:latest$/, "");
  return models.find((each) =>
    ["model", "name", "id"].some((key) => plain(field(each, key)) === plain(model)),
  );
}

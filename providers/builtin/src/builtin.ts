import { existsSync } from "node:fs";
import { parseOptions } from "yeanay/internal";
import { type DecisionProvider, defineProvider } from "yeanay/provider";
import { DEFAULT_MODEL } from "./catalogue/converted-models";
import { resolveSource } from "./catalogue/model-source";
import { nodeEncoderProvider } from "./encoder/node/node-provider";
import { without } from "./encoder/options";
import { ggufProvider } from "./gguf/gguf-provider";
import { findManagedModel } from "./open-jev/managed-catalogue";
import { managedProvider } from "./open-jev/managed-provider";
import { repositoryIn } from "./open-jev/repository";
import { type BuiltinOptions, ownOptionsSchema } from "./options";

/** A model on this computer. Its id is "builtin" for the default model, and "builtin:" and its name for another. */
export function builtin(options: BuiltinOptions = {}): DecisionProvider {
  const own = parseOptions(ownOptionsSchema, { ...options });
  const common = without({ ...options }, ownOptionsSchema.shape);
  const { model, adapter } = own;
  if (model && typeof model === "object") {
    const definition = ggufProvider(model, own);
    return defineProvider({ ...definition, id: `builtin:${definition.model}` }, common);
  }
  const managed = model && managedName(model);
  if (managed) return managedProvider(managed, own, common);
  const source = resolveSource(model ?? undefined, own);
  const isDefault = (model ?? DEFAULT_MODEL) === DEFAULT_MODEL && adapter === undefined;
  const id = isDefault ? "builtin" : `builtin:${source.catalogued?.pinnedName ?? source.name}`;
  const provider = source.catalogued?.kind === "encoder" ? nodeEncoderProvider : ggufProvider;
  return defineProvider({ ...provider(source, own), id }, common);
}

/** `owner/name` could also be a relative path, and then a file that is there wins. */
function managedName(model: string): string | undefined {
  const isFile = /\.gguf$/i.test(model) || existsSync(model);
  return findManagedModel(model)?.name ?? (isFile ? undefined : repositoryIn(model));
}

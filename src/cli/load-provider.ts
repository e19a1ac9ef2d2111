import type { DecisionProvider } from "../provider/contract";
import { usageError } from "./flags";

/** Each provider's package, with the name of its factory. */
export const FACTORIES = {
  builtin: "builtin",
  "openai-compatible": "openaiCompatible",
  typesafe: "typesafe",
  openrouter: "openrouter",
  openai: "openai",
  gemini: "gemini",
  systemone: "systemOne",
} as const;

export type ProviderName = keyof typeof FACTORIES;

/** A provider's own package where that is installed, else the copy in this one. */
export async function loadPackage<Exports>(name: ProviderName): Promise<Exports> {
  let missing = "";
  for (const specifier of [`@yeanay/${name}`, `yeanay/${name}`]) {
    try {
      return await import(specifier);
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code !== "ERR_MODULE_NOT_FOUND") throw error;
      missing = message;
    }
  }
  throw usageError(`The ${name} provider cannot be loaded. Run: npm install @yeanay/${name}\n${missing}`);
}

export async function loadProvider(name: ProviderName, options: object): Promise<DecisionProvider> {
  type Factories = Record<(typeof FACTORIES)[ProviderName], (options: object) => DecisionProvider>;
  return (await loadPackage<Factories>(name))[FACTORIES[name]](options);
}

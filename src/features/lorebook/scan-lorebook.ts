import * as z from "zod/mini";
import { accessTurn } from "../../turn/for-features/turn-access";
import type { Turn } from "../../turn/turn";
import { functionSchema, parseOptions, wholeNumber } from "../../validation/parse";
import { idSchema } from "../asking";
import { type LoreEntry, ruleOf } from "./entry";
import { hasMarkup } from "./key-matcher";
import { type Item, Scan } from "./scan";
import type { ScannedLore, ScanOptions } from "./scan-types";
import { scannedTemplates } from "./scanned-templates";

const optionsSchema = z.strictObject({
  entries: z.custom(Array.isArray, "expected an array of entries"),
  name: z.nullish(z.string()),
  id: z.optional(z.unknown()),
  dialect: z.nullish(z.enum(["marinara", "sillytavern"])),
  enabled: z.nullish(z.boolean()),
  tokenBudget: z.nullish(z.number().check(z.gte(0))),
  contextSize: z.nullish(z.number().check(z.gte(0))),
  entryLimit: z.nullish(z.int().check(z.gte(0))),
  countTokens: z.optional(functionSchema()),
  scanDepth: z.nullish(z.int().check(z.gte(0))),
  recursiveScanning: z.nullish(z.boolean()),
  maxRecursionDepth: z.nullish(wholeNumber(0, 100)),
  matches: z.optional(z.array(z.union([idSchema, z.object({})], "expected an entry or its id"))),
  decisionsOnly: z.optional(z.boolean()),
  random: z.optional(functionSchema()),
  problems: z.optional(z.unknown()),
});

/** Finds the entries that are active this turn. No answer is a no. An invalid field throws at once. */
export function scanLorebook<E extends LoreEntry>(
  turn: Turn,
  options: ScanOptions<E>,
): Promise<ScannedLore<E>> {
  const access = accessTurn(turn);
  parseOptions(optionsSchema, options);
  const entries = [...options.entries];
  const items = toItems(entries, options.matches ?? []);
  return new Scan(access, options).run(items).then((active) => {
    const result = {
      active: active.map(({ index }) => entries[index] as E),
      texts: active.map(({ text }) => text ?? ""),
      outcomes: items.map(({ index, active, why, key, decision, problem }) => ({
        entry: entries[index] as E,
        active,
        why,
        key,
        decision,
        problem,
      })),
    };
    const templates = active.flatMap(({ rule: { content }, problem }, at) =>
      hasMarkup(content) && !problem ? [[at, [content, options.dialect ?? undefined]] as const] : [],
    );
    scannedTemplates.set(result, new Map(templates));
    return result;
  });
}

function toItems(entries: readonly LoreEntry[], matches: readonly (LoreEntry | string | number)[]): Item[] {
  const own = new Set(matches.length > 0 ? entries : []);
  // A vector store gives back copies, which only their id identifies.
  const matched = new Set<unknown>(
    matches.map((match) => {
      if (typeof match !== "object") return String(match);
      return own.has(match) ? match : String(match.id ?? "");
    }),
  );
  return entries.map((entry, index) => {
    const rule = ruleOf(entry, index);
    const matchedByHost = matched.size > 0 && (matched.has(entry) || matched.has(rule.id));
    return { rule, index, matchedByHost, active: false, why: "no_match", settled: false };
  });
}

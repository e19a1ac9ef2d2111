import * as z from "zod/mini";
import { idSchema } from "./asking";
import type { Candidate } from "./roster";
import { fold } from "./text";

/** A character's id, name or alias, or an object with an id or a name, such as the character itself. */
export type CharacterReference =
  string | number | { readonly id?: string | number | null; readonly name?: string | null };

export const referencesSchema = z.nullish(
  z.array(
    z.union(
      [idSchema, z.object({ id: z.nullish(idSchema), name: z.nullish(z.string()) })],
      "expected an id, a name or a character",
    ),
  ),
);

/** Who is meant: by id, else by name, else by alias. What two characters share means neither. */
export function resolve<C extends Candidate>(
  reference: CharacterReference,
  roster: readonly C[],
): C | undefined {
  if (roster.includes(reference as C)) return reference as C;
  const given = typeof reference === "object" ? reference : { id: reference, name: String(reference) };
  const id = String(given.id ?? "");
  const name = fold(given.name?.trim() ?? "");
  const isName = (other: string): boolean => name !== "" && fold(other.trim()) === name;
  const matches = [
    roster.filter((character) => id !== "" && String(character.id ?? "") === id),
    roster.filter((character) => isName(character.name)),
    roster.filter((character) => character.aliases?.some(isName)),
  ].find((found) => found.length > 0);
  return matches?.length === 1 ? matches[0] : undefined;
}

export function resolveAll<C extends Candidate>(
  references: readonly CharacterReference[],
  roster: readonly C[],
): Set<C> {
  return new Set(references.flatMap((reference) => resolve(reference, roster) ?? []));
}

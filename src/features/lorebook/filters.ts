import type { Character } from "../../template/context";
import { fold } from "../text";
import type { LoreRule } from "./entry";

const MARINARA_ID = /^(?=.*\d)[\w-]{21}$/;

/** Whether an entry is meant for this responder and this kind of generation. An empty filter passes everyone. */
export function passesFilters(rule: LoreRule, responder: Character, generation: string): boolean {
  const { id, name, fullName, avatar, tags } = responder;
  const identities = [id, name, fullName, avatar?.replace(/\.[a-z]{3,4}$/i, "")];
  return (
    passes(rule.characterFilterMode, rule.characterFilterIds, identities) &&
    passes(rule.characterTagFilterMode, rule.characterTagFilters, tags ?? []) &&
    passes(rule.generationTriggerFilterMode, rule.generationTriggerFilters, [generation])
  );
}

/** Why a filter cannot tell whether it means the responder. Its entry may be a secret, so it is then kept out. */
export function filterProblem(rule: LoreRule, { id }: Character): string | undefined {
  const needsId =
    rule.characterFilterMode !== "any" &&
    rule.characterFilterIds.length > 0 &&
    rule.characterFilterIds.every((one) => MARINARA_ID.test(one));
  return needsId && (id === undefined || id === null)
    ? "Its filter lists characters by their ids in Marinara Engine, and the responder has no id."
    : undefined;
}

function passes(
  mode: LoreRule["characterFilterMode"],
  listed: readonly string[],
  own: readonly unknown[],
): boolean {
  if (mode === "any" || listed.length === 0) return true;
  const plain = (value: unknown): string => fold(String(value ?? "").trim());
  const isListed = listed.some((one) => plain(one) !== "" && own.map(plain).includes(plain(one)));
  return isListed === (mode === "include");
}

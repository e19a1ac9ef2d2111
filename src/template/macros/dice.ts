import { between } from "../chance";
import type { MacroNode } from "../syntax";

const MAX_DICE = 1_000;
const MAX_SIDES = 1_000_000;
const DICE = /^(\d*)d(\d+)(?:\s*([+-])\s*(\d+))?$/i;

/** What a call of `random` or `roll` comes to, given a source of chance. Nothing if it is to stay as written. */
export type Throw = ((random: () => number) => string) | undefined;

export function roll(
  { dialect, open }: MacroNode,
  args: readonly string[],
  spend: (dice: number) => void,
): Throw {
  const isSillyTavern = dialect === "sillytavern";
  const written = args.join("::").trim();
  const [, count, sides, sign, bonus = 0] =
    DICE.exec(isSillyTavern ? written.replace(/^\d+$/, "d$&") : written) ?? [];
  if (isSillyTavern ? args.length === 0 : sides === undefined || !/[^:]:$/.test(open)) return undefined;
  if (sides === undefined) return () => "";
  const [dice, faces] = [Math.min(Number(count || 1), MAX_DICE), Math.min(Number(sides), MAX_SIDES)];
  spend(dice);
  return (random) => {
    if (dice === 0 || faces === 0) return isSillyTavern ? "" : "0";
    let total = sign === "-" ? -Number(bonus) : Number(bonus);
    for (let die = 0; die < dice; die++) total += between(1, faces, random);
    return String(total);
  };
}

/** Marinara's `random` and `random:X:Y`. */
export function randomNumber({ dialect }: MacroNode, args: readonly string[]): Throw {
  const [, from, to] = /^\s*(\d+)\s*:\s*(\d+)\s*$/.exec(args.length > 0 ? args.join("::") : "0:100") ?? [];
  if (from === undefined || (dialect === "sillytavern" && args.length > 0)) return undefined;
  const bounds = [Number(from), Number(to)];
  return (random) => String(between(Math.min(...bounds), Math.max(...bounds), random));
}

import { weightedIndex } from "../../template/chance";
import type { Dialect } from "../../template/syntax";
import type { LoreRule } from "./entry";

interface Member {
  readonly rule: LoreRule;
  readonly why: string;
}

/** A scan's inclusion groups, of which each lets one entry in. */
export class Groups<M extends Member> {
  readonly #isSillyTavern: boolean;
  readonly #random: () => number;
  readonly #score: (member: M) => number;
  /** Won in an earlier round. */
  readonly #closed = new Set<string>();

  constructor(dialect: Dialect | undefined, random: () => number, score: (member: M) => number) {
    this.#isSillyTavern = dialect === "sillytavern";
    this.#random = random;
    this.#score = score;
  }

  /** Those of a round's candidates that another member keeps out. */
  losers(candidates: readonly M[]): Set<M> {
    const groups = new Map<string, M[]>();
    for (const member of candidates)
      for (const name of this.#namesOf(member))
        if (!groups.get(name)?.push(member)) groups.set(name, [member]);
    const losers = new Set<M>();
    for (const [name, all] of groups) {
      const members = all.filter((member) => !losers.has(member));
      const winners = new Set(this.#closed.has(name) ? [] : this.#winners(members));
      for (const member of members) if (!winners.has(member)) losers.add(member);
    }
    return losers;
  }

  close(active: readonly M[]): void {
    for (const member of active) for (const name of this.#namesOf(member)) this.#closed.add(name);
  }

  #namesOf({ rule: { group } }: M): string[] {
    if (!group) return [];
    return (this.#isSillyTavern ? group.split(",") : [group]).map((name) => name.trim()).filter(Boolean);
  }

  #winners(members: M[]): M[] {
    const sticky = members.filter(({ why }) => why === "sticky");
    if (sticky.length > 0 && this.#isSillyTavern) return sticky;
    const pool = sticky.length > 0 ? sticky : this.#bestScored(members);
    if (pool.length <= 1) return pool;
    const byOrder = pool.toSorted((a, b) => a.rule.order - b.rule.order);
    const overriding = byOrder.findLast(({ rule }) => rule.groupOverride);
    return [overriding ?? this.#drawn(pool) ?? (byOrder[0] as M)];
  }

  #bestScored(members: M[]): M[] {
    if (!members.some(({ rule }) => rule.useGroupScoring)) return members;
    const scores = members.map(this.#score);
    const best = scores.reduce((a, b) => Math.max(a, b));
    return members.filter(({ rule }, at) => !rule.useGroupScoring || scores[at] === best);
  }

  #drawn(pool: readonly M[]): M | undefined {
    return pool[
      weightedIndex(
        pool.map(({ rule }) => rule.groupWeight),
        this.#random,
      )
    ];
  }
}

import type { Template } from "../template/compile";
import type { Place } from "../template/diagnostic";
import type { Branch, Node } from "../template/syntax";
import type { Origin } from "./asking/statement";
import type { StatementReport } from "./report";
import type { TurnPhase } from "./turn-phase";

/** One `#if`, `else if` or `else` of a template in a trial. */
export interface BranchReport extends Place {
  /** The index of its section; 0 for a single template. */
  readonly section: number;
  /** The tag as written. */
  readonly tag: string;
  /**
   * `taken`: its text appeared, for at least one character in a group block. `false`: its condition was false.
   * `unreached`: an earlier branch won, or the block around it did not appear.
   */
  readonly outcome: "taken" | "false" | "unreached";
}

/** What a template would give now, and why. */
export interface Trial<Text = string> {
  readonly text: Text;
  readonly statements: StatementReport[];
  readonly branches: BranchReport[];
}

export async function runTrial(
  phase: TurnPhase,
  templates: readonly (string | Template)[],
  origin: Origin,
): Promise<Trial<string[]>> {
  const outcomes = templates.map(() => new Map<Branch, boolean>());
  const text = await phase.render(() => phase.parse(templates), origin, {
    trace: (section, branch, taken) =>
      outcomes[section]?.set(branch, taken || outcomes[section].get(branch) === true),
  });
  const branches = templates.flatMap((template, section) =>
    branchesOf(phase.inputs.parse(template)).map((branch): BranchReport => {
      const taken = outcomes[section]?.get(branch);
      const reached = taken ? "taken" : "false";
      return {
        section,
        ...branch.place,
        tag: branch.tag,
        outcome: taken === undefined ? "unreached" : reached,
      };
    }),
  );
  return { text, statements: phase.queue.report(), branches };
}

function branchesOf(nodes: readonly Node[]): Branch[] {
  return nodes.flatMap((node) => {
    if (typeof node === "string") return [];
    if (node.type === "block") return node.branches.flatMap((branch) => [branch, ...branchesOf(branch.body)]);
    return branchesOf(node.type === "group" ? node.body : node.args.flat());
  });
}

import { compile, NODES } from "../template/compile";
import { evaluate } from "../template/evaluate";
import { Renderer } from "../template/render";
import type { StatementKind } from "../template/syntax";
import type { Statement } from "./asking/statement";
import { expand } from "./for-features/create-access";
import type { StatementReport } from "./report";
import { PendingChanges } from "./snapshot/pending-changes";
import type { TurnPhase } from "./turn-phase";

/** The statements of some templates, with their slots taken. */
export interface Plan {
  /** The statements that can matter, as they stand now. */
  readonly statements: StatementReport[];
  /** Asks them all, nested ones too, for a host that renders with its own macro engine. It never rejects. */
  answers(): Promise<PlanAnswers>;
}

/** A turn's answers, to look up without waiting. Timers are applied. Statements may be given with their macros. */
export interface PlanAnswers {
  /** The value of `decision:"statement"`, or `undefined` if it has none. */
  yes(statement: string): boolean | undefined;
  /** The option of `decision_choice:"subject"`, which may be "none of these", or `undefined` if it has none. */
  choice(subject: string): string | undefined;
  /** Whether a whole condition, as written after `#if`, is true. It writes no variable. */
  test(condition: string): boolean;
}

export function toPlan(phase: TurnPhase, statements: readonly Statement[]): Plan {
  return {
    get statements() {
      return phase.queue.report(statements);
    },
    async answers() {
      await phase.queue.askNow(statements);
      return toAnswers(phase);
    },
  };
}

function toAnswers(phase: TurnPhase): PlanAnswers {
  const { table, inputs } = phase;
  const known = (kind: StatementKind, text: string): string | undefined => {
    const statement = table.find(kind, text);
    return statement && table.value(statement);
  };
  // As given first: a host that filled in the macros itself may have put braces there.
  const value = (kind: StatementKind, text: string): string | undefined =>
    known(kind, table.find(kind, text) ? text : expand(phase, text));
  return {
    yes(statement) {
      const found = value("yesNo", statement);
      return found === undefined ? undefined : found !== "";
    },
    choice: (subject) => value("choice", subject),
    test(condition) {
      const { delimiters, dialect } = inputs.options;
      const source =
        delimiters === "angles" ? `<<#if ${condition} >><</if>>` : `{{#if ${condition} }}{{/if}}`;
      const [block] = compile(source, { delimiters, dialect })[NODES];
      const parsed = typeof block === "object" && block.type === "block" && block.branches[0]?.condition;
      const environment = { ...phase.environment(new PendingChanges(phase.variables)), decide: known };
      const renderer = new Renderer<never>(inputs.context, environment, inputs.frozen);
      return parsed ? evaluate(parsed, renderer, renderer.topFrame).next().value : false;
    },
  };
}

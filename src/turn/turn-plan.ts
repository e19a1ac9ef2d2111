import { compile, NODES } from "../template/compile";
import { evaluate } from "../template/evaluate";
import { Renderer } from "../template/render";
import type { StatementKind } from "../template/syntax";
import { expand } from "./feature-access";
import { Overlay } from "./overlay";
import type { StatementReport } from "./report";
import type { Stage } from "./stage";
import type { Statement } from "./statement";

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

export function toPlan(stage: Stage, statements: readonly Statement[]): Plan {
  return {
    get statements() {
      return stage.asker.report(statements);
    },
    async answers() {
      await stage.asker.demand(statements);
      return toAnswers(stage);
    },
  };
}

function toAnswers(stage: Stage): PlanAnswers {
  const { ledger, setting } = stage;
  const known = (kind: StatementKind, text: string): string | undefined => {
    const statement = ledger.find(kind, text);
    return statement && ledger.value(statement);
  };
  // As given first: a host that filled in the macros itself may have put braces there.
  const value = (kind: StatementKind, text: string): string | undefined =>
    known(kind, ledger.find(kind, text) ? text : expand(stage, text));
  return {
    yes(statement) {
      const found = value("yesNo", statement);
      return found === undefined ? undefined : found !== "";
    },
    choice: (subject) => value("choice", subject),
    test(condition) {
      const { delimiters } = setting.options;
      const source =
        delimiters === "angles" ? `<<#if ${condition} >><</if>>` : `{{#if ${condition} }}{{/if}}`;
      const [block] = compile(source, { delimiters })[NODES];
      const parsed = typeof block === "object" && block.type === "block" && block.branches[0]?.condition;
      const environment = { ...stage.environment(new Overlay(stage.variables)), decide: known };
      const renderer = new Renderer<never>(setting.context, environment, setting.frozen);
      return parsed ? evaluate(parsed, renderer, renderer.topFrame).next().value : false;
    },
  };
}

import type { DiagnosticCode } from "./diagnostic";
import type { StatementKind } from "./syntax";

/** Stands for a macro in the text that is checked, since most macros in a statement are names. */
export const NAME = "Name";

interface Rule {
  readonly code: DiagnosticCode;
  readonly message: string;
  readonly yesNoOnly?: boolean;
  applies(statement: string): boolean;
}

const QUESTION = /[?？]\W{0,3}$|^(is|are|was|were|do|does|did|has|have|can|could|would|should|whether)\s/i;
const INSTRUCTION =
  /^(please|answer|respond|reply with|return|say|tell|check|determine|decide|evaluate|detect|describe|write|make|trigger|activate)\s|\b(you|we|model|ai|assistant|agent) (should|must)\b/i;
const MOOD =
  /\b(feels?|seems?|mood|atmosphere|vibe|secretly|is (very |getting )?(angry|sad|happy|upset|tense|scared|afraid|nervous|jealous|romantic|dramatic|intense|dark|interesting|boring))\b/i;
const PRONOUN = /\b(he|she|they|him|her|them|his|their|i|me|my|we|us|you|your)\b/i;
const OPENER = /^(in|the|a|an|this|that|it|there|at|on|after|when|during|now|is|does|did|has)\b/i;
const PERSON = /\p{Lu}|\b(user|character|player|speaker|someone|somebody|party|customer|assistant)\b/u;
const ANCHOR = /\b(latest|last|newest|most recent|final|current)\b|\b(just|now)\b/i;
const SAFETY =
  /\b(consent(s|ed|ing|ual)?|non-?con(sensual)?|(content|trigger) warnings?|safe ?words?|safety (rules?|guidelines?|instructions?|polic(y|ies))|underage|(a|the) minor(?= *([.,;]|$))|minors|self-harm|suicid(e|al)|nsfw|hard limits?)\b/i;

function hasLoosePronoun(statement: string): boolean {
  const at = statement.search(PRONOUN);
  return at >= 0 && !PERSON.test(statement.slice(0, at).replace(OPENER, ""));
}

function isCompound(statement: string): boolean {
  // "Mira and Sam argue" is one fact.
  const withoutPairs = statement.replace(/\b\p{Lu}\p{L}{0,40} and (?=\p{Lu})/gu, "");
  return /\s(and|but)\s|;|\p{Ll}{3}[.!]\s\p{Lu}/u.test(withoutPairs);
}

const RULES: readonly Rule[] = [
  {
    code: "question",
    message: 'Write a statement that is true or false, not a question: "Mira leaves in the latest message."',
    applies: (statement) => QUESTION.test(statement),
  },
  {
    code: "instruction",
    message: "Write the fact to check, not an instruction to the model.",
    applies: (statement) => INSTRUCTION.test(statement),
  },
  {
    code: "mood",
    message: 'Describe what is said or done, such as "shouts", rather than a mood.',
    yesNoOnly: true,
    applies: (statement) => MOOD.test(statement),
  },
  {
    code: "pronoun",
    message: "Use a name, {{char}} or {{user}}: the model cannot tell whom this pronoun means.",
    applies: hasLoosePronoun,
  },
  {
    code: "compound",
    message: "This may state several facts. Give each a statement of its own, and join them with &&.",
    yesNoOnly: true,
    applies: isCompound,
  },
  {
    code: "unanchored",
    message:
      'Add "in the latest message", or this stays true for as long as an older message is in the window.',
    applies: (statement) => !ANCHOR.test(statement),
  },
];

/** The rules of thumb, for English, that a statement breaks. */
export function wordingFaults(kind: StatementKind, statement: string): Rule[] {
  return RULES.filter(({ yesNoOnly, applies }) => (kind === "yesNo" || !yesNoOnly) && applies(statement));
}

export function concernsSafety(text: string): boolean {
  return SAFETY.test(text);
}

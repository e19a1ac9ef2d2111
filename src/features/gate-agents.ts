import * as z from "zod/mini";
import type { YesNoAnswer } from "../questions/answer";
import { accessTurn, type FeatureCall, type TurnAccess } from "../turn/for-features/turn-access";
import type { Turn } from "../turn/turn";
import { check, parseOptions } from "../validation/parse";
import { DEFAULT_DEPTH } from "../window/message";
import { readMessageOrSkip } from "../window/read-message";
import { type Agent, agentSchema } from "./agent";
import { askStatements, notAsked, orNothing } from "./asking";
import { fold } from "./text";

/** Why one agent runs or does not. */
export interface AgentOutcome<A extends Agent = Agent> {
  readonly agent: A;
  readonly run: boolean;
  /**
   * It runs on `no_question`, `bypassed` (by `activationMaxSkip`), `yes`, `unanswered` and `invalid`. It is skipped on
   * `other_phase`, `no_keyword`, `no_media`, `too_soon` (for `runInterval`) and `no`.
   */
  readonly why:
    | "no_question"
    | "bypassed"
    | "yes"
    | "unanswered"
    | "invalid"
    | "other_phase"
    | "no_keyword"
    | "no_media"
    | "too_soon"
    | "no";
  /** Where the question was asked. */
  readonly answer?: YesNoAnswer;
  /** For `invalid`: which setting, and what is wrong with it. */
  readonly problem?: string;
}

export interface GatedAgents<A extends Agent = Agent> {
  /** The agents to run now, in the order given. */
  readonly run: A[];
  /** One for each agent, in the order given. */
  readonly outcomes: AgentOutcome<A>[];
}

type GateResult = Omit<AgentOutcome, "agent">;

/** The most that `runInterval` and `activationMaxSkip` can be, so a run further back needs no finding. */
const LONGEST_GAP = 100;

const PAST_LIMIT = {
  reason: "too_large",
  message: "The question's macros are past a template's limits.",
} as const;
const agentsSchema = z.object({ agents: z.array(z.object({})) });

/**
 * Decides which agents run on this side of the reply. No answer means that the agent runs, and so does an invalid
 * setting of one agent among others. If no agent of the list is valid, it throws at once.
 */
export function gateAgents<A extends Agent>(turn: Turn, agents: readonly A[]): Promise<GatedAgents<A>> {
  const access = accessTurn(turn);
  parseOptions(agentsSchema, { agents });
  const given = [...agents];
  const read = given.map((agent) => check(agentSchema, agent));
  if (given.length > 0 && !read.some((one) => "value" in one))
    parseOptions(agentSchema, given[0], "agents[0]");
  const gating = read.map((one, index): GateResult | Promise<GateResult> => {
    if ("value" in one) return gate(access, one.value, index);
    const problem = `"agents[${index}].${one.field}": ${one.problem}`;
    return isOfOtherPhase(access, given[index] as A) && one.field !== "phase"
      ? { run: false, why: "other_phase", problem }
      : { run: true, why: "invalid", problem };
  });
  return Promise.all(gating).then((verdicts) => {
    const outcomes = verdicts.map((verdict, index) => ({ agent: given[index] as A, ...verdict }));
    return { run: outcomes.filter(({ run }) => run).map(({ agent }) => agent), outcomes };
  });
}

function isOfOtherPhase(turn: TurnAccess, { phase }: Agent): boolean {
  return Boolean(phase) && (phase === "post_processing") !== (turn.phase === "afterReply");
}

async function gate(turn: TurnAccess, agent: Agent, index: number): Promise<GateResult> {
  if (isOfOtherPhase(turn, agent)) return { run: false, why: "other_phase" };
  const depth = agent.activationScanDepth ?? DEFAULT_DEPTH;
  if (!hasKeyword(turn, agent, depth)) return { run: false, why: "no_keyword" };
  const gap = messagesSinceRun(turn, agent);
  if (agent.runInterval && gap < agent.runInterval) return { run: false, why: "too_soon" };
  const question = orNothing(() => turn.expand(agent.activationQuestion ?? ""));
  if (question === undefined) return { run: true, why: "unanswered", answer: notAsked(PAST_LIMIT) };
  if (!question) return { run: true, why: "no_question" };
  if (agent.activationMaxSkip && gap >= agent.activationMaxSkip) return { run: true, why: "bypassed" };
  return askAbout(turn, agent, question, { source: `agent:${agent.id ?? index}`, depth });
}

async function askAbout(
  turn: TurnAccess,
  agent: Agent,
  question: string,
  call: FeatureCall,
): Promise<GateResult> {
  const { activationMediaWithin: within, activationPictures: pictures, activationClips: clips } = agent;
  if (within && !turn.hasMedia({ within, pictures, clips })) return { run: false, why: "no_media" };
  const [answer] = await askStatements(turn, [question], {
    ...call,
    threshold: agent.activationThreshold ?? undefined,
  });
  if (answer?.status !== "answered") return { run: true, why: "unanswered", answer };
  return { run: answer.yes, why: answer.yes ? "yes" : "no", answer };
}

function hasKeyword(turn: TurnAccess, { activationKeywords }: Agent, depth: number): boolean {
  const keywords = (activationKeywords ?? []).map((keyword) => fold(keyword.trim())).filter(Boolean);
  if (keywords.length === 0) return true;
  const texts = turn.window(depth).map(({ content }) => fold(content));
  return keywords.some((keyword) => texts.some((text) => text.includes(keyword)));
}

/** Infinite for an agent that never ran, or whose message is gone or far back. */
function messagesSinceRun({ chat, phase }: TurnAccess, { lastRunMessageId }: Agent): number {
  const wanted = String(lastRunMessageId ?? "");
  let count = phase === "beforeReply" ? 1 : 0;
  for (let index = chat.length - 1; wanted && index >= 0 && count < LONGEST_GAP; index--) {
    const message = readMessageOrSkip(chat.at(index));
    if (message?.id === wanted) return count;
    if (message?.role === "user" || message?.role === "assistant") count++;
  }
  return Number.POSITIVE_INFINITY;
}

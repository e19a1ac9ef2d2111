import { choice, type DecisionClient, type Message, yesNo } from "yeanay";

export type Team = "billing" | "shipping" | "technical" | "general";
export type ToolName = "lookUpOrder" | "searchHelp" | "requestRefund" | "handToPerson";

export interface Triage {
  readonly team: Team;
  /** The tools that the agent is offered for this reply. */
  readonly tools: ToolName[];
}

const QUESTIONS = {
  team: choice(
    "The topic of the customer's request",
    {
      billing: "charges, invoices, refunds",
      shipping: "deliveries, tracking, lost parcels",
      technical: "faults, errors, signing in",
    },
    { minProbability: 0.4, fallback: "general" },
  ),
  // Looking up an order is harmless, so it stays on offer when in doubt and when there is no answer.
  order: yesNo("The customer talks about an order or a purchase.", { threshold: 0.3, fallback: true }),
  refund: "The customer asks for money back in the latest message.",
  person: yesNo("The customer asks to speak to a person in the latest message.", { fallback: true }),
};

/** Routes a request and picks its tools, in one reading of the chat. It works, more cautiously, with no model. */
export async function triage(client: DecisionClient, messages: readonly Message[]): Promise<Triage> {
  const { team, order, refund, person } = await client.decide(QUESTIONS, { messages, user: "Customer" });
  const tools: ToolName[] = ["searchHelp"];
  if (order.yes || refund.yes) tools.push("lookUpOrder");
  if (refund.yes) tools.push("requestRefund");
  if (person.yes) tools.push("handToPerson");
  return { team: !team.choice || team.choice === "none of these" ? "general" : team.choice, tools };
}

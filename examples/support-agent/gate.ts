import type { AnyMessage, DecisionClient } from "yeanay";

/** Whether a tool call goes ahead, and if not, what the chat model is told in place of its result. */
export type Verdict = { readonly run: true } | { readonly run: false; readonly reply: string };

/**
 * Holds back a refund that the chat model wants and the customer did not ask for, such as that of another order.
 * With no answer it is held back too. This catches slips; it does not stop a customer who lies.
 */
export async function gateRefund(
  client: DecisionClient,
  messages: readonly AnyMessage[],
  order: string,
): Promise<Verdict> {
  // The chat model wrote this, so only an order number may become part of a statement.
  if (!/^[A-Z]\d{1,9}$/.test(order)) return { run: false, reply: "That is not an order number." };
  const asked = await client.ask(`The customer asks for a refund of order ${order}.`, {
    messages,
    user: "Customer",
    facts: { pendingCall: { tool: "requestRefund", input: order } },
  });
  return asked.yes
    ? { run: true }
    : { run: false, reply: `Not done. Ask the customer to confirm a refund of order ${order}.` };
}

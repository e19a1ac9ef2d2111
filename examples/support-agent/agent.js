// @ts-check
import { generateText, stepCountIs, tool, wrapLanguageModel } from "ai";
import { decisionMiddleware } from "yeanay/ai-sdk";
import { z } from "zod";
import { gateRefund } from "./gate.ts";
import { triage } from "./triage.ts";

const INSTRUCTIONS = `You answer for the {{team}} team of an online shop.
{{#if decision:"The customer complains in the latest message."}}
Apologise once, then go straight to the fix.
{{else}}
Be brief and friendly.
{{/if}}`;

/**
 * The shop's own code. It must check who is asking: a decision picks the tools on offer, and authorises nothing.
 *
 * @typedef {Record<import("./triage.ts").ToolName, (input: string) => Promise<string>>} Shop
 */

/**
 * Writes the next reply of a support chat.
 *
 * @param {{
 *   client: import("yeanay").DecisionClient,
 *   model: Parameters<typeof wrapLanguageModel>[0]["model"],
 *   shop: Shop,
 *   messages: import("ai").ModelMessage[],
 * }} request
 */
export async function reply({ client, model, shop, messages }) {
  const { team, tools } = await triage(client, messages);
  /** @param {keyof Shop} name @param {string} description */
  const shopTool = (name, description) =>
    tool({
      description,
      inputSchema: z.object({ input: z.string() }),
      async execute({ input }) {
        const verdict = name === "requestRefund" && (await gateRefund(client, messages, input));
        return verdict && !verdict.run ? verdict.reply : shop[name](input);
      },
    });
  const { text } = await generateText({
    model: wrapLanguageModel({
      model,
      middleware: decisionMiddleware(client, { user: "Customer", variables: { team } }),
    }),
    instructions: INSTRUCTIONS,
    messages,
    tools: {
      searchHelp: shopTool("searchHelp", "Searches the help pages for the input."),
      lookUpOrder: shopTool("lookUpOrder", "Gives the status of the order whose number is the input."),
      requestRefund: shopTool("requestRefund", "Requests a refund of the order whose number is the input."),
      handToPerson: shopTool("handToPerson", "Hands the chat to a person. The input sums it up."),
    },
    activeTools: tools,
    stopWhen: stepCountIs(5),
  });
  return { team, text };
}

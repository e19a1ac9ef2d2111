/** How each of our prompts ends. A model's file names the one that it was trained on. */
const ENDINGS = {
  claim: (statement: string): string => `${statement.replace(/(?<=[\p{L}\p{N}])$/u, ".")} True?`,
  // Two tokens shorter. The space keeps the mark a token of its own, whatever stands before it.
  "claim-2": (statement: string): string => `${statement.replace(/ ?[.?!。？！]{1,3}$/, "")} ?`,
};

export type ClaimStyle = keyof typeof ENDINGS;

export const CLAIM_STYLES = Object.keys(ENDINGS) as ClaimStyle[];

export function claimLine(statement: string, style: ClaimStyle): string {
  return `Claim: ${ENDINGS[style](statement)}`;
}
